#include "sim/api/difference.hpp"

#include <algorithm>
#include <cstring>

namespace ptosim::sim {

bool lies_in(const GmRanges& ranges, int buffer, int64_t offset) {
  const auto next = ranges.upper_bound({buffer, offset});
  return next != ranges.begin() && std::prev(next)->first.first == buffer && offset < std::prev(next)->second;
}

std::vector<Difference> compare_outputs(std::vector<Buffer>& a, std::vector<Buffer>& b, const GmRanges& ignored) {
  std::vector<Difference> differences;
  for (int i = 0; i < std::ssize(a); ++i) {
    if (!a[i].written() && !b[i].written()) continue;
    Difference difference{i};
    const int64_t size = std::max(a[i].size_bytes(), b[i].size_bytes());
    const int64_t element = size_of(a[i].dtype());
    for (int64_t begin = 0; begin < size; begin += Buffer::kPageBytes) {
      if (!a[i].is_prepared(begin) && !b[i].is_prepared(begin)) continue;
      const isa::StridedRange page{begin, std::min(Buffer::kPageBytes, size - begin)};
      a[i].prepare(page);
      b[i].prepare(page);
      const auto same = [&](int64_t at, int64_t n) { return std::memcmp(a[i].data() + at, b[i].data() + at, n) == 0; };
      if (same(begin, page.run)) continue;
      for (int64_t at = begin; at < page.end(); at += element) {
        if (same(at, element) || lies_in(ignored, i, at)) continue;
        if (difference.elements++ == 0) difference.first_element = at / element;
      }
    }
    if (difference.elements > 0) differences.push_back(difference);
  }
  return differences;
}

}  // namespace ptosim::sim
