"""The features of `level.onnx`."""


def level(window):
    return window.mean(axis=0)
