"""The device description and its icons."""

import io
import platform
from functools import cache

from dlna.upnp.brands import Brand
from dlna.upnp.services import DEVICE_TYPE, SERVICES
from dlna.upnp.xmltext import DECLARATION, escape
from ister import __version__

DESCRIPTION_PATH = "/description.xml"
SERVER_NAME = f"{platform.system()}/1.0 DLNADOC/1.50 UPnP/1.0 Ister/{__version__}"
ICONS = {
    f"/icons/{size_px}.{extension}": (size_px, mime_type)
    for extension, mime_type in (("png", "image/png"), ("jpg", "image/jpeg"))
    for size_px in (48, 120)
}

_SAMSUNG_CAPABILITIES = "".join(
    f'<sec:{name} xmlns:sec="http://www.sec.co.kr/dlna">'
    f"smi,DCM10,getMediaInfo.sec,getCaptionInfo.sec</sec:{name}>"
    for name in ("ProductCap", "X_ProductCap")
)


def describe_device(name: str, udn: str, brand: Brand) -> bytes:
    model, model_number = "Ister", __version__
    if brand.poses_as_windows:
        name, model, model_number = f"{name}: 1", "Windows Media Connect compatible (Ister)", "1"
    icons = "".join(
        f"<icon><mimetype>{mime_type}</mimetype><width>{size_px}</width>"
        f"<height>{size_px}</height><depth>24</depth><url>{path}</url></icon>"
        for path, (size_px, mime_type) in ICONS.items()
    )
    services = "".join(
        f"<service><serviceType>{service.type}</serviceType><serviceId>{service.id}</serviceId>"
        f"<SCPDURL>{service.description_path}</SCPDURL>"
        f"<controlURL>{service.control_path}</controlURL>"
        f"<eventSubURL>{service.events_path}</eventSubURL></service>"
        for service in SERVICES
    )
    return (
        f'{DECLARATION}<root xmlns="urn:schemas-upnp-org:device-1-0">'
        "<specVersion><major>1</major><minor>0</minor></specVersion>"
        f"<device><deviceType>{DEVICE_TYPE}</deviceType>"
        f"<friendlyName>{escape(name)}</friendlyName><manufacturer>Ister</manufacturer>"
        f"<modelDescription>Ister media server</modelDescription><modelName>{model}</modelName>"
        f"<modelNumber>{model_number}</modelNumber><UDN>{udn}</UDN>"
        '<dlna:X_DLNADOC xmlns:dlna="urn:schemas-dlna-org:device-1-0">DMS-1.50</dlna:X_DLNADOC>'
        f"{_SAMSUNG_CAPABILITIES if brand.samsung_capabilities else ''}"
        f"<iconList>{icons}</iconList><serviceList>{services}</serviceList></device></root>"
    ).encode()


@cache
def draw_icon(size_px: int, mime_type: str) -> bytes:
    from PIL import Image, ImageDraw

    # Drawn large and reduced, which smooths the edges.
    image = Image.new("RGB", (480, 480), "#12508c")
    ImageDraw.Draw(image).regular_polygon((220, 240, 160), 3, rotation=270, fill="white")
    output = io.BytesIO()
    image.resize((size_px, size_px)).save(output, mime_type.removeprefix("image/"))
    return output.getvalue()
