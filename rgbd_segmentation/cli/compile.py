"""`rgbd-seg compile`: fill the compile cache, for an image or an install script."""

import os
from argparse import Namespace


def main(arguments: Namespace) -> int:
    """Compile all that the node and the command line run, for the chosen pipelines."""
    if arguments.cpu:
        # Numba reads these when it is first imported.
        os.environ.update(NUMBA_CPU_NAME=arguments.cpu, NUMBA_CPU_FEATURES="")
    from rgbd_segmentation.camera import Camera
    from rgbd_segmentation.compiler.cache import KernelCache, cache_directory
    from rgbd_segmentation.segmenter import Segmenter
    from rgbd_segmentation.streams.rehearsal import compile_kernels

    camera = Camera(width=1, height=1, fx=1.0, fy=1.0, cx=0.0, cy=0.0)
    compile_kernels()
    for pipeline in [arguments.pipeline] if arguments.pipeline else ["planar", "gmm"]:
        Segmenter(camera, pipeline=pipeline, profile=arguments.profile).compile()
    if KernelCache.failure:
        raise OSError(
            f"the cache in {cache_directory()} is incomplete: {KernelCache.failure.strerror}; "
            "set NUMBA_CACHE_DIR to a folder that can be written"
        )
    print(f"The cache in {cache_directory()} now serves {arguments.cpu or 'this CPU'}")
    return 0
