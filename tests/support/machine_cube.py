"""This module arranges matrices as A2/A3's cube unit stores them. `width` is the number of elements in 32 bytes."""

import numpy as np


def left_fractals(matrix, width):
    """L0A holds fractals of 16 rows, by rows of fractals."""
    rows, columns = matrix.shape
    return matrix.reshape(rows // 16, 16, columns // width, width).transpose(0, 2, 1, 3).ravel()


def right_fractals(matrix, width):
    """L0B holds transposed fractals of 16 columns, by rows of fractals."""
    rows, columns = matrix.shape
    return matrix.reshape(rows // width, width, columns // 16, 16).transpose(0, 2, 3, 1).ravel()


def strip_offsets(rows, columns, stride, width=16):
    """Returns where each element lies if strips of `width` columns start `stride` elements apart, as in L0C."""
    row, column = np.ogrid[:rows, :columns]
    return column // width * stride + row * width + column % width
