"""The ONNX front end. Importing it needs the `onnx` package.

`read_model` checks all that does not depend on shapes. `Model.bind` fixes the shapes of the inputs,
and `import_model` then emits `irc_tensor` ops.
"""

from irc.frontends.onnx.driver import import_model
from irc.frontends.onnx.reader import model_of, read_model

__all__ = ["import_model", "model_of", "read_model"]
