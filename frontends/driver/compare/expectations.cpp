#include "frontends/driver/compare/expectations.hpp"

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/ranks.hpp"

namespace ptosim::driver {
namespace {

const Argument& argument_for(const Expectation& expectation, const Arguments& arguments) {
  const std::optional<std::size_t> position = arguments.find(expectation.name);
  if (!position || !arguments.list[*position].is_buffer())
    throw bad_input(expectation.location, "{} is not one of the kernel's buffers", expectation.name);
  return arguments.list[*position];
}

}  // namespace

Expected load_expected(const Expectation& expectation, isa::DType dtype, std::optional<int64_t> count, int rank) {
  const std::filesystem::path path = path_for_rank(expectation.file, rank);
  const DataFile file(path, dtype, count, expectation.location);
  Expected expected{path, dtype, file.read(), expectation.tolerance};
  expected.shape = expectation.shape.empty() && file.shape().size() > 1 ? file.shape() : expectation.shape;
  if (expectation.dont_care) {
    expected.dont_care =
        DataFile(path_for_rank(*expectation.dont_care, rank), isa::DType::U8, expected.count(), expectation.location)
            .read();
  }
  return expected;
}

void bind_expectations(const std::vector<Expectation>& expectations, Arguments& arguments) {
  for (const Expectation& expectation : expectations) {
    for (int rank = 0; rank < arguments.ranks; ++rank) {
      sim::Buffer& buffer = arguments.buffer_of(argument_for(expectation, arguments), rank);
      const std::filesystem::path path = path_for_rank(expectation.file, rank);
      buffer.fix_size(DataFile(path, buffer.dtype(), buffer.known_count(), expectation.location).size_bytes());
    }
  }
}

std::vector<traces::Comparison> compare_buffers(const std::vector<Expectation>& expectations, const sim::Launch& launch,
                                                Arguments& arguments) {
  std::vector<traces::Comparison> comparisons;
  comparisons.reserve(expectations.size() * arguments.ranks);
  std::vector<WrongBuffer> wrong_buffers;
  for (const Expectation& expectation : expectations) {
    for (int rank = 0; rank < arguments.ranks; ++rank) {
      const int index = arguments.index_of(argument_for(expectation, arguments), rank);
      sim::Buffer& buffer = arguments.buffers[index];
      const std::span<const std::byte> actual = buffer.contents();
      std::vector<bool> wrong;
      traces::Comparison& comparison = comparisons.emplace_back(
          compare(load_expected(expectation, buffer.dtype(), buffer.known_count(), rank), actual, &wrong));
      comparison.name = arguments.name_of(index);
      if (comparison.mismatches > 0)
        wrong_buffers.push_back({&comparison, {reinterpret_cast<const char*>(actual.data()), actual.size()}, wrong});
    }
  }
  blame_stores(launch, arguments, wrong_buffers);
  return comparisons;
}

}  // namespace ptosim::driver
