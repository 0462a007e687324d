"""Make and read the co-steward's Ed25519 keys, and sign and verify with them."""

import base64
import hashlib
import os
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from benchgate.core.errors import InputError

PASSPHRASE_VARIABLE = "BENCHGATE_KEY_PASSPHRASE"
_PURPOSE = b"benchgate re-scoring 1\n"  # so that nothing else which this key signs can pass for a re-scoring
_LONGEST_KEY = 2**16
_MAKE_ONE = "The co-steward makes a pair with `benchgate board keygen FILE`."


def write_key_pair(private: Path) -> Path:
    """Write a new pair and return the public key's file. Encrypt the private key if a passphrase is set."""
    public = private.with_name(f"{private.name}.pub")
    for file in (private, public):
        if file.exists():
            raise InputError(f"{file} exists, and a key is never overwritten. Choose another name.")
    key, passphrase = Ed25519PrivateKey.generate(), _passphrase()
    encryption = forms.BestAvailableEncryption(passphrase) if passphrase else forms.NoEncryption()
    try:
        private.parent.mkdir(parents=True, exist_ok=True)
        private.touch(mode=0o600, exist_ok=False)
        private.write_bytes(key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, encryption))
        public.write_text(public_text(key.public_key()) + "\n")
    except OSError as error:
        raise InputError(f"{private}: {error.strerror}. Choose another place.") from None
    return public


def public_text(key: Ed25519PublicKey) -> str:
    return key.public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH).decode()


def key_fingerprint(public: str) -> str:
    """Return the fingerprint that `ssh-keygen -l` prints."""
    digest = hashlib.sha256(base64.b64decode(public.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def read_public_key(file: Path) -> str:
    content = _read(file)
    if b"PRIVATE KEY" in content:
        raise InputError(f"{file} is a private key, which only the co-steward may hold. Give the public one (.pub).")
    if content.startswith(b"sk-"):
        raise InputError(f"{file} belongs to a hardware key, which benchgate cannot sign with. {_MAKE_ONE}")
    try:
        key = forms.load_pem_public_key(content) if b"-----BEGIN" in content else forms.load_ssh_public_key(content)
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{file} is no public key in PEM or OpenSSH form. {_MAKE_ONE}") from None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(f"{file} is not an Ed25519 key. {_MAKE_ONE}")
    return public_text(key)


def read_private_key(file: Path) -> Ed25519PrivateKey:
    content = _read(file)
    load = forms.load_ssh_private_key if b"OPENSSH PRIVATE KEY" in content else forms.load_pem_private_key
    try:
        try:
            key = load(content, None)
        except TypeError:  # it is encrypted
            key = load(content, _passphrase())
    except (TypeError, ValueError):
        raise InputError(
            f"{file} cannot be opened as a private key in PEM or OpenSSH form. Give the private half of the pair, "
            f"with its passphrase, if it has one, in {PASSPHRASE_VARIABLE}."
        ) from None
    except UnsupportedAlgorithm as error:
        fix = "An encrypted OpenSSH key needs `pip install bcrypt`." if "bcrypt" in str(error) else _MAKE_ONE
        raise InputError(f"{file}: {error}. {fix}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{file} is not an Ed25519 key. {_MAKE_ONE}")
    return key


def sign(key: Ed25519PrivateKey, text: str) -> str:
    return key.sign(_PURPOSE + text.encode()).hex()


def is_signed(public: str, text: str, signature: str) -> bool:
    key = forms.load_ssh_public_key(public.encode())
    if not isinstance(key, Ed25519PublicKey):
        return False
    try:
        key.verify(bytes.fromhex(signature), _PURPOSE + text.encode())
    except (InvalidSignature, ValueError):
        return False
    return True


def _passphrase() -> bytes | None:
    return os.fsencode(os.environ.get(PASSPHRASE_VARIABLE, "")) or None


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(_LONGEST_KEY).removeprefix(b"\xef\xbb\xbf").strip()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. {_MAKE_ONE}") from None
