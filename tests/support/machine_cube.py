"""This module arranges matrices as the cube unit stores them. `width` is the number of elements in 32 bytes."""

import numpy as np


def left_fractals(matrix, width):
    """On A3, L0A holds fractals of 16 rows, by rows of fractals."""
    rows, columns = matrix.shape
    return matrix.reshape(rows // 16, 16, columns // width, width).transpose(0, 2, 1, 3).ravel()


def strips_of(matrix, width):
    """L1, and A5's L0A, hold NZ fractals: all the rows of one strip of columns, and then the next strip."""
    return matrix.reshape(len(matrix), -1, width).swapaxes(0, 1).ravel()


def left_factor(matrix, width, arch):
    return left_fractals(matrix, width) if arch == "a3" else strips_of(matrix, width)


def right_fractals(matrix, width):
    """L0B holds transposed fractals of 16 columns, by rows of fractals."""
    rows, columns = matrix.shape
    return matrix.reshape(rows // width, width, columns // 16, 16).transpose(0, 2, 3, 1).ravel()


def strip_offsets(rows, columns, stride, width=16):
    """Returns where each element lies if strips of `width` columns start `stride` elements apart, as in L0C."""
    row, column = np.ogrid[:rows, :columns]
    return column // width * stride + row * width + column % width


def scale_fractals(scales):
    """MX scales lie in fractals of 16 rows and two columns, by rows of fractals."""
    return left_fractals(scales, 2)
