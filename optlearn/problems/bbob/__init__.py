"""The 24 noiseless functions of the BBOB workshops, evaluated by COCO itself."""
