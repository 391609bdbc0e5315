"""A program that tries one FAISS search on the GPU. It prints "works", or nothing if there is no GPU, or it fails."""

import ctypes
import sys

_NO_DEVICE, _STUB_DRIVER = 100, 34  # CUDA's error codes


def main() -> None:
    if sys.platform == "linux" and (error := ctypes.CDLL("libcuda.so.1").cuInit(0)):
        sys.exit(None if error in (_NO_DEVICE, _STUB_DRIVER) else f"the driver does not start: CUDA error {error}")

    import faiss
    import numpy as np

    if not faiss.get_num_gpus():
        sys.exit("the driver is too old for FAISS")
    resources, config = faiss.StandardGpuResources(), faiss.GpuIndexFlatConfig()
    resources.setTempMemory(256 << 20)
    config.useFloat16 = True
    index, vectors = faiss.GpuIndexFlatIP(resources, 64, config), np.eye(64, dtype=np.float32)
    index.add(vectors)
    if index.search(vectors, 1)[1].ravel().tolist() != list(range(64)):
        sys.exit("a trial search gave wrong answers")
    print("works")


if __name__ == "__main__":
    main()
