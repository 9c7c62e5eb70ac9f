"""From rows to bytes."""

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, File, Image, Stream
from ister.catalog.nodes import serving_node, this_node
from ister.catalog.shared_values import node_key
from ister.storage.base import Storage, StorageKind, StorageSpec
from ister.storage.source import Source, open_storage


def spec_of(directory: Directory) -> StorageSpec:
    """Return how to open a directory, through its node if need be. It usually costs a query."""
    # The location of an FTP or web directory is all that any node needs.
    needs_a_node = directory.kind in (StorageKind.LOCAL, StorageKind.S3)
    if needs_a_node and (node := serving_node(directory)) != this_node():
        url = f"{node.url}/nodes/directories/{directory.pk}"
        return StorageSpec(StorageKind.PEER, url, connection=node.name, key=node_key(directory.pk))
    link_roots: tuple[str, ...] = ()
    if directory.follow_symlinks:
        link_roots = ("/",)
    elif directory.kind == StorageKind.LOCAL and directory.purpose == DirectoryPurpose.LIBRARY:
        neighbours = Directory.objects.filter(node=directory.node_id, purpose=directory.purpose)
        link_roots = tuple(neighbours.order_by("pk").values_list("location", flat=True))
    return StorageSpec(
        StorageKind(directory.kind),
        directory.location,
        directory.single_file,
        link_roots,
        directory.connection,
    )


def storage_of(directory: Directory) -> Storage:
    return open_storage(spec_of(directory))


def source_of(file: File) -> Source:
    return Source(spec_of(file.directory), file.path, file.size)


def source_of_image(image: Image) -> Source:
    """Return the picture, or for an embedded one the file that holds it."""
    if image.directory is not None and image.path is not None:
        return Source(spec_of(image.directory), image.path)
    assert image.file is not None
    return source_of(image.file)


def source_of_text(stream: Stream) -> Source | None:
    """Return a subtitle stream's sidecar or extracted text; None if it has neither yet."""
    if stream.sidecar is not None:
        return source_of(stream.sidecar)
    if stream.text_directory is not None and stream.text_path is not None:
        return Source(spec_of(stream.text_directory), stream.text_path)
    return None
