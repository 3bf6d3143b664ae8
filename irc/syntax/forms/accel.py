"""The syntax of `irc_accel`."""

_TOKEN = " {string source} to {string target} {attributes}"

TEMPLATES = {
    "irc_accel.launch": " {region} {attributes}",
    "irc_accel.dma": " on {string engine} {region} {attributes}",
    "irc_accel.intrinsic": " <?{string intrinsic} on {string engine}?> {region} {attributes}",
    "irc_accel.push": _TOKEN,
    "irc_accel.pop": _TOKEN,
}
