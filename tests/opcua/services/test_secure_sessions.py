"""On a signed channel a client is known by its certificate (Part 4, 5.7.3 and 5.14.7)."""

import shutil

import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from tests.opcua.parts import client_certificate, encrypted
from tests.opcua.services.parts import NUMBER, Raw, laboratory, names, values


async def test_only_the_same_application_takes_over_an_anonymous_clients_work(tmp_path):
    async with laboratory(tmp_path / "pki", secure=True) as lab:
        mine, theirs = (client_certificate(tmp_path, name) for name in ("mine", "theirs"))
        for certificate, _ in (mine, theirs):
            shutil.copy(certificate, tmp_path / "pki" / "trusted")

        async def channel(files):
            await encrypted((raw := Raw(lab.url)).client, files)
            return await raw.open()

        first = await (await channel(mine)).log_in()
        await first.monitor(NUMBER)
        with pytest.raises(errors.BadSecurityChecksFailed):
            await (await channel(theirs)).resume(first)
        with pytest.raises(errors.BadApplicationSignatureInvalid):
            await first.send("ActivateSession", ua.SignatureData(Signature=bytes(256)))
        for files, status in ((theirs, "BadUserAccessDenied"), (mine, "Good")):
            taker = await (await channel(files)).log_in()
            results = await taker.send("TransferSubscriptions", [first.subscription], False)
            assert names(results) == [status]
        assert values(await taker.drain()) == [0]
