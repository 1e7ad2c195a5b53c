"""A stand-in for your simulator: a ribbed cantilever of 2 m with a weight at its tip.

    python beam.py WIDTH RIBS THICKNESS ALLOY

Like a real one, it prints more than its result, and it crashes on some designs.
"""

import json
import sys

ALLOYS = {"steel": (7850, 210e9), "aluminium": (2700, 70e9)}  # kg/m^3 and Pa
LENGTH, LOAD, RIB_HEIGHT = 2.0, 2000.0, 0.08  # m, N and m

width, ribs, thickness = float(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
density, modulus = ALLOYS[sys.argv[4]]

print("meshing...")
if ribs * (thickness + 0.01) > width:
    sys.exit("mesh error: the ribs are less than 1 cm apart")

# A plate with ribs under it. Heights are measured from the plate.
plate, rib = width * thickness, ribs * thickness * RIB_HEIGHT
centre = rib * RIB_HEIGHT / 2 / (plate + rib)
inertia = plate * centre**2 + rib * (RIB_HEIGHT**2 / 12 + (RIB_HEIGHT / 2 - centre) ** 2)

result = {
    "mass": density * LENGTH * (plate + rib),  # kg
    "stress": LOAD * LENGTH * (RIB_HEIGHT - centre) / inertia / 1e6,  # MPa
    "sag": 1e3 * LOAD * LENGTH**3 / (3 * modulus * inertia),  # mm
}
print(json.dumps(result))
