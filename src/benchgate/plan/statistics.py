"""Declare how intervals are to be computed."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from benchgate.core.limits import MAX_REPLICATES
from benchgate.core.section import Positive, Section

_Probability = Annotated[float, Field(gt=0, lt=1)]
_Replicates = Annotated[int, Field(ge=100, le=MAX_REPLICATES)]
_KEYS_OF_MODE = {"quantile": {"p", "interval"}, "k": {"k"}, "alpha": {"alpha"}}


class Coverage(Section):
    mode: Literal["quantile", "k", "alpha"] = "quantile"
    """`quantile` takes bounds from the replicates, `k` gives value ± k·u_c, and `alpha` gives value ± t·u_c."""
    p: tuple[_Probability, _Probability] = (0.025, 0.975)
    interval: Literal["auto", "bca", "percentile", "delong"] = "auto"
    """`delong` gives a binary AUC the plain DeLong interval and paired test, as in pROC. Other metrics get `auto`."""
    k: Positive = 2.0
    alpha: _Probability = 0.05

    @model_validator(mode="after")
    def _one_mode(self) -> Self:
        for mode, keys in _KEYS_OF_MODE.items():
            if mode != self.mode and (stray := keys & self.model_fields_set):
                raise ValueError(f"`{min(stray)}` belongs to `mode: {mode}`. Set that mode, or remove the key.")
        if not self.p[0] < 0.5 < self.p[1]:
            raise ValueError("`p` needs a lower quantile below 0.5 and an upper one above it, as in [0.025, 0.975].")
        return self

    def declared(self) -> dict[str, Any]:
        """Return the mode and its one parameter, as every estimate records them."""
        if self.mode == "quantile":
            return {"mode": "quantile", "p": list(self.p)}
        return {"mode": self.mode, self.mode: getattr(self, self.mode)}


class Bootstrap(Section):
    tolerance: _Probability = 0.02
    """The Monte Carlo error allowed in each bound, as a share of the interval's width."""
    max_replicates: _Replicates = 64_000
    replicates: _Replicates | None = None
    """A fixed count, in place of doubling until the bounds converge."""

    @model_validator(mode="after")
    def _fixed_or_adaptive(self) -> Self:
        if self.replicates is not None and "max_replicates" in self.model_fields_set:
            raise ValueError("`replicates` fixes the count and `max_replicates` caps an adaptive one. Keep one.")
        return self
