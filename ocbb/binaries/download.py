"""Downloading an archive, checking it against its pinned digest and taking the program out."""

import hashlib
import os
import shutil
import sys
import tarfile
import zipfile

import click
import httpx
import tenacity

from ocbb import log, network
from ocbb.binaries import sources
from ocbb.binaries.catalog import Program, executable, this_platform
from ocbb.binaries.progress import Progress
from ocbb.errors import OcbbError

_MAX_BYTES = 200 << 20
_SILENT_SECONDS = 15  # a source that sends nothing for this long is tried again, or given up


def fetch(program: Program, scratch: str, progress: Progress) -> tuple[str, str]:
    """Unpack the program into `scratch` from the first source that delivers. Returns its path and version."""
    packed = os.path.join(scratch, "archive")
    staged = os.path.join(scratch, executable(program.name, this_platform()))
    failures = []
    for source in sources.chosen(program):
        progress.status = f"looking it up on {source}"
        try:
            archive = sources.archive(program, source, this_platform())
            _download(archive, packed, f"Downloading {program.name} {archive.version}", source, progress)
        except (httpx.HTTPError, httpx.InvalidURL, OcbbError) as error:
            failures.append(f"{source}: {_reason(error)}")
            log.logger().warning("download of {} failed: {}", program.name, failures[-1])
            if progress.has_spoken:
                progress.say(f"Could not download {program.name} from {failures[-1]}.")
            continue
        _unpack(packed, archive.member, staged)
        log.logger().info("downloaded {} {} from {}", program.name, archive.version, source)
        return staged, archive.version
    raise OcbbError(f"Could not download {program.name} ({'; '.join(failures)}). {sources.remedy(program)}")


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 429, 500, 502, 503, 504)
    transient = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
    return isinstance(error, transient) and "CERTIFICATE_VERIFY_FAILED" not in str(error)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_is_transient),
    stop=tenacity.stop_after_attempt(4) | tenacity.stop_after_delay(25),
    wait=tenacity.wait_exponential(multiplier=0.25),
    reraise=True,
)
def _download(archive: sources.Archive, path: str, label: str, source: str, progress: Progress) -> None:
    digest = hashlib.new(archive.algorithm)
    progress.status = f"waiting for {source} to answer"
    client = network.client(httpx.Timeout(_SILENT_SECONDS, connect=10), network.Route(archive.proxies, archive.cafile))
    with client, client.stream("GET", archive.url, headers=archive.headers, follow_redirects=True) as reply:
        reply.raise_for_status()
        length = int(reply.headers.get("content-length", 0))
        bar = click.progressbar(length=length, label=label, file=sys.stderr, hidden=not sys.stderr.isatty())
        with open(path, "wb") as file, bar:
            for chunk in reply.iter_bytes():
                file.write(chunk)
                digest.update(chunk)
                bar.update(len(chunk))
                total = f" of {length / 1e6:.1f}" if length else ""
                progress.status = f"{file.tell() / 1e6:.1f}{total} MB have come from {source}"
                if file.tell() > _MAX_BYTES:
                    raise OcbbError("the archive is far larger than the pinned one")
    if digest.digest() != archive.digest:
        raise OcbbError(f"the archive does not match its pinned {archive.algorithm} digest")


def _reason(error: Exception) -> str:
    """Say why a download failed. httpx's message can quote the address or a header, and either can hold a secret."""
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol | httpx.LocalProtocolError):
        return "its address or token is malformed"
    return str(error) or type(error).__name__


def _unpack(packed: str, member: str, target: str) -> None:
    with open(target, "wb") as file:
        if zipfile.is_zipfile(packed):
            with zipfile.ZipFile(packed) as zipped:
                shutil.copyfileobj(zipped.open(member), file)
        else:
            with tarfile.open(packed) as tar:
                content = tar.extractfile(member)
                assert content, "the pinned archives hold the program as a regular file"
                shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    os.chmod(target, 0o755)
