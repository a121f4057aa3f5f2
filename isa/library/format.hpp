// The data formats that pto-isa gives a GlobalTensor or a ConvTile.
#pragma once

namespace ptosim::isa::library {

/// The values of pto::Layout, with the same names and numbers. isa::Layout is the layout of a matrix alone.
// clang-format off
enum class Format {
  ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN,
  NC1HWC0, GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D,
};
// clang-format on

}  // namespace ptosim::isa::library
