"""Training the network behind `Onnx` evidence. Only this package needs PyTorch."""
