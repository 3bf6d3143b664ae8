"""Times irc beside ONNX Runtime, OpenVINO and NumPy. Run it as `python -m bench`."""
