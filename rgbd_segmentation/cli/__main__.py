import sys

from rgbd_segmentation.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
