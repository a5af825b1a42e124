"""Runs in the `fer` package's own environment: times it on each JPEG file named on standard input."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from fer.fer import FER

cv2.setNumThreads(1)
reader = FER()
for line in sys.stdin:
    data = Path(line.strip()).read_bytes()
    wall, processor = time.perf_counter(), time.process_time()
    faces = reader.detect_emotions(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
    print(json.dumps([time.perf_counter() - wall, time.process_time() - processor, len(faces)]), flush=True)
