"""S/MIME's opaque form (RFC 8551), in which the message is inside its signature."""

from asn1crypto.cms import ContentInfo

_ENCRYPTED = ("enveloped_data", "authenticated_enveloped_data", "encrypted_data")


def signed_content(data: bytes) -> bytes | None:
    """The message that was signed, or None if it is encrypted. The signature is not checked."""
    info = ContentInfo.load(data)
    if info["content_type"].native in _ENCRYPTED:
        return None
    content = info["content"]["encap_content_info"]["content"].native
    if not isinstance(content, bytes):
        raise ValueError("no message inside")
    return content
