// Views of GM.
#pragma once
// NOLINTBEGIN(bugprone-macro-parentheses)

#include "pto/common/constants.hpp"

namespace ptosim::abi {

/// Five values fill the dynamic places that they stand in, and fewer fill the dynamic places in turn.
void fill_extents(int64_t* extents, const int64_t* fixed, int count, int64_t a = 0, int64_t b = 0, int64_t c = 0,
                  int64_t d = 0, int64_t e = 0);
void fill_tensor(TensorState& tensor, const volatile void* pointer, Element element, pto::Layout layout,
                 const int64_t* shape, const int64_t* stride);

constexpr int64_t times(int64_t a, int64_t b) { return a == pto::DYNAMIC || b == pto::DYNAMIC ? pto::DYNAMIC : a * b; }
constexpr int64_t over(int64_t a, int64_t b) { return a == pto::DYNAMIC ? a : a / b; }

/// The five dimensions of a matrix in each layout. `block` elements take 32 bytes.
constexpr Extents matrix_shape(pto::Layout layout, int64_t rows, int64_t cols, int64_t block) {
  switch (layout) {
    case pto::Layout::NZ: return {1, over(cols, block), over(rows, 16), 16, block};
    case pto::Layout::MX_A_ZZ: return {1, over(rows, 16), over(cols, 2), 16, 2};
    case pto::Layout::MX_B_NN: return {1, over(cols, 16), over(rows, 2), 16, 2};
    case pto::Layout::MX_A_ND: return {1, 1, rows, over(cols, 2), 2};
    case pto::Layout::MX_A_DN: return {1, 1, over(cols, 2), rows, 2};
    case pto::Layout::MX_B_ND: return {1, 1, over(rows, 2), cols, 2};
    case pto::Layout::MX_B_DN: return {1, 1, cols, over(rows, 2), 2};
    default: return {1, 1, 1, rows, cols};
  }
}

constexpr Extents matrix_stride(pto::Layout layout, int64_t rows, int64_t cols, int64_t block) {
  const int64_t all = times(rows, cols);
  switch (layout) {
    case pto::Layout::DN: return {all, all, all, 1, rows};
    case pto::Layout::NZ: return {all, times(rows, block), 16 * block, block, 1};
    case pto::Layout::MX_A_ZZ: return {all, times(cols, 16), 32, 2, 1};
    case pto::Layout::MX_B_NN: return {all, times(rows, 16), 32, 2, 1};
    case pto::Layout::MX_A_ND: return {all, all, cols, 2, 1};
    case pto::Layout::MX_A_DN: return {all, all, times(rows, 2), 2, 1};
    case pto::Layout::MX_B_ND: return {all, all, times(cols, 2), 2, 1};
    case pto::Layout::MX_B_DN: return {all, all, rows, 2, 1};
    default: return {all, all, all, cols, 1};
  }
}

}  // namespace ptosim::abi

namespace pto {

#define PTOSIM_EXTENTS(Name, fixed, values)                                                                       \
  template <int64_t N0 = DYNAMIC, int64_t N1 = DYNAMIC, int64_t N2 = DYNAMIC, int64_t N3 = DYNAMIC,               \
            int64_t N4 = DYNAMIC>                                                                                 \
  struct Name {                                                                                                   \
    static constexpr int64_t fixed[5] = {N0, N1, N2, N3, N4};                                                     \
    int64_t values[5] = {N0 < 0 ? 1 : N0, N1 < 0 ? 1 : N1, N2 < 0 ? 1 : N2, N3 < 0 ? 1 : N3, N4 < 0 ? 1 : N4};    \
                                                                                                                  \
    Name() = default;                                                                                             \
    Name(int64_t a) { ptosim::abi::fill_extents(values, fixed, 1, a); }                                           \
    Name(int64_t a, int64_t b) { ptosim::abi::fill_extents(values, fixed, 2, a, b); }                             \
    Name(int64_t a, int64_t b, int64_t c) { ptosim::abi::fill_extents(values, fixed, 3, a, b, c); }               \
    Name(int64_t a, int64_t b, int64_t c, int64_t d) { ptosim::abi::fill_extents(values, fixed, 4, a, b, c, d); } \
    Name(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e) {                                                 \
      ptosim::abi::fill_extents(values, fixed, 5, a, b, c, d, e);                                                 \
    }                                                                                                             \
  };
PTOSIM_EXTENTS(Shape, staticShape, shape)
PTOSIM_EXTENTS(Stride, staticStride, stride)
#undef PTOSIM_EXTENTS

#define PTOSIM_DIM(rule, i) ptosim::abi::rule(Of, Rows, Cols, C0_SIZE_BYTE / sizeof(T)).values[i]
#define PTOSIM_MATRIX(Name, Base, rule)                                                                     \
  template <typename T, int64_t Rows = DYNAMIC, int64_t Cols = DYNAMIC, Layout Of = Layout::ND>             \
  struct Name : Base<PTOSIM_DIM(rule, 0), PTOSIM_DIM(rule, 1), PTOSIM_DIM(rule, 2), PTOSIM_DIM(rule, 3),    \
                     PTOSIM_DIM(rule, 4)> {                                                                 \
    using Parent = typename Name::Base;                                                                     \
    using Parent::Parent;                                                                                   \
    static constexpr int C0Size = Of == Layout::NZ ? C0_SIZE_BYTE / sizeof(T) : MX_COL_LEN;                 \
                                                                                                            \
    Name() = default;                                                                                       \
    Name(int64_t rows, int64_t cols) : Name(ptosim::abi::rule(Of, rows, cols, C0_SIZE_BYTE / sizeof(T))) {} \
    explicit Name(const ptosim::abi::Extents& all)                                                          \
        : Parent(all.values[0], all.values[1], all.values[2], all.values[3], all.values[4]) {}              \
  };
PTOSIM_MATRIX(TileShape2D, Shape, matrix_shape)
PTOSIM_MATRIX(BaseShape2D, Stride, matrix_stride)
#undef PTOSIM_MATRIX
#undef PTOSIM_DIM

template <typename T>
using remove_gm_t = std::remove_cv_t<T>;

template <typename Element, typename ShapeType, typename StrideType, Layout Of = Layout::ND>
struct GlobalTensor : ptosim::abi::TensorState {
  using Shape = ShapeType;
  using Stride = StrideType;
  using RawDType = std::remove_cv_t<Element>;
  using DType = RawDType;
  static constexpr Layout layout = Of;
  static constexpr const auto& staticShape = Shape::staticShape;
  static constexpr const auto& staticStride = Stride::staticStride;

  PTOSIM_UNCOUNTED GlobalTensor(DType* data = nullptr, const Shape& shape = {}, const Stride& stride = {}) {
    ptosim::abi::fill_tensor(*this, data, ptosim::abi::kElementOf<DType>, Of, shape.shape, stride.stride);
  }
  /// For MX scales ptoas 0.60 puts a plain matrix in the type, and the dimensions of the fractals in the arguments.
  template <int64_t Rows, int64_t Cols, Layout Fractals,
            typename = std::enable_if_t<Fractals == Of && (Of == Layout::MX_A_ZZ || Of == Layout::MX_B_NN)>>
  PTOSIM_UNCOUNTED GlobalTensor(DType* data, const TileShape2D<DType, Rows, Cols, Fractals>& shape,
                                const BaseShape2D<DType, Rows, Cols, Fractals>& stride) {
    ptosim::abi::fill_tensor(*this, data, ptosim::abi::kElementOf<DType>, Of, shape.shape, stride.stride);
  }
  /// ptoas casts a view to a type with more dynamic dimensions to return it from a function.
  template <typename OtherShape, typename OtherStride>
  explicit GlobalTensor(const GlobalTensor<Element, OtherShape, OtherStride, Of>& other) : TensorState(other) {}

  DType* data() const { return (DType*)pointer_; }
  int64_t GetShape(int dim) const { return dim >= 0 && dim < 5 ? shape_.values[dim] : -1; }
  int64_t GetStride(int dim) const { return dim >= 0 && dim < 5 ? stride_.values[dim] : -1; }
  template <int Dim>
  static constexpr int64_t GetShape() {
    return staticShape[Dim];
  }
  template <int Dim>
  static constexpr int64_t GetStride() {
    return staticStride[Dim];
  }
  template <int... Dims, typename... Values>
  void SetShape(Values... values) {
    static_assert(((staticShape[Dims] == DYNAMIC) && ...), "only a dynamic dimension can be set");
    ((shape_.values[Dims] = values), ...);
  }
  template <int... Dims, typename... Values>
  void SetStride(Values... values) {
    static_assert(((staticStride[Dims] == DYNAMIC) && ...), "only a dynamic stride can be set");
    ((stride_.values[Dims] = values), ...);
  }
};

template <typename T>
using is_global = std::is_base_of<ptosim::abi::TensorState, T>;
template <typename T>
inline constexpr bool is_global_data_v = is_global<T>::value;

}  // namespace pto
// NOLINTEND(bugprone-macro-parentheses)
