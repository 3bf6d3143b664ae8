"""The syntax of torch-mlir's `tm_tensor`."""

_RESULTS = "<?-> {types result}?>"
_BODY = "{ins_outs} {region} " + _RESULTS

TEMPLATES = {
    "tm_tensor.scan": " dimension({integer dimension}) inclusive({property inclusive}) "
    "{attributes} " + _BODY,
    "tm_tensor.scatter": " {attributes} unique_indices({property unique_indices}) " + _BODY,
    "tm_tensor.sort": " {attributes} dimension({integer dimension}) " + _BODY,
    "tm_tensor.attention": " {attributes} {ins_outs} " + _RESULTS,
    "tm_tensor.yield": " {attributes} $values <?: {types values}?>",
}
