"""The command `trust`, which says which OPC UA clients `serve --secure` lets in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.terminal import say
from rotortwin.errors import InputError
from rotortwin.system.text import printable

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from rotortwin.opcua.trust_list import TrustList

_LONGEST_TEXT = 300
_TIME = "%Y-%m-%d %H:%M:%S UTC"


def trust(
    certificate: Annotated[
        str | None,
        typer.Argument(
            metavar="[CERTIFICATE]",
            help="A whole fingerprint, or a file. With none, list them all.",
        ),
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Only show it.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting it.")] = False,
    pki: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The certificates, as for `serve`."),
    ] = None,
) -> None:
    """List, trust or revoke the certificates of OPC UA clients."""
    from rotortwin.opcua.profile import Profile
    from rotortwin.opcua.trust_list import TrustList

    if revoke and (show or certificate is None):
        raise InputError("--revoke takes one certificate's fingerprint or file, and no --show.")
    clients = TrustList(Profile(pki=pki).folder)
    if certificate is None:
        _list(clients)
        return
    chosen = clients.find(certificate)
    say(*_described(chosen))
    if show:
        say(f"It is {'' if clients.holds(chosen) else 'not '}in {clients.folder / 'trusted'}.")
    elif revoke:
        clients.revoke(chosen)
        say("Revoked. A running server stops answering this client.")
    else:
        clients.trust(chosen)
        say(f"Trusted, by every server that uses {clients.folder}. None needs a restart.")


def _list(clients: "TrustList") -> None:
    if not clients.folder.is_dir():
        raise InputError(
            f"there is no folder {clients.folder}. Give the same --pki as to `serve --secure`."
        )
    trusted = clients.trusted()
    admitted = {entry.certificate for entry in trusted}
    rejected = [entry for entry in clients.rejected() if entry.certificate not in admitted]
    say(f"Trusted in {clients.folder}: {len(trusted)}", "")
    for entry in trusted:
        say(*_described(entry.certificate), f"  file            {entry.file.name}", "")
    say(f"Rejected: {len(rejected)}", "")
    for entry in rejected:
        say(*_described(entry.certificate), f"  last refused    {entry.written:{_TIME}}", "")
    if rejected:
        say(
            "Anybody can choose a subject, so compare the fingerprint with the client's own.",
            "Then give that fingerprint to this command.",
        )


def _described(certificate: "Certificate") -> list[str]:
    from rotortwin.opcua.certificates import in_date, uris_of
    from rotortwin.opcua.trust_list import sha256, subject_of, thumbprint

    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    remark = "" if in_date(certificate) else ", so not now"
    rows = {
        "subject": subject_of(certificate),
        "ApplicationUri": ", ".join(uris_of(certificate)) or "none",
        "valid": f"{start:{_TIME}} to {end:{_TIME}}{remark}",
        "fingerprint": thumbprint(certificate),
        "by SHA-256": sha256(certificate),
    }
    return [f"  {name:<16}{printable(text, _LONGEST_TEXT)}" for name, text in rows.items()]
