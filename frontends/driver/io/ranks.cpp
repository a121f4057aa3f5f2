#include "frontends/driver/io/ranks.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request.hpp"

namespace ptosim::driver {
namespace {

/// The layout of pto-isa's CommDeviceContext.
struct Context {
  uint64_t workspace = 0;
  uint64_t workspace_bytes = 0;
  uint32_t rank = 0;
  uint32_t ranks = 0;
  uint64_t window_bytes = 0;
  std::array<uint64_t, kMaxRanks> windows_in{};
  std::array<uint64_t, kMaxRanks> windows_out{};
};

}  // namespace

std::pair<sim::Buffer::Source, int64_t> context_source(int rank, int ranks, int64_t buffers_per_rank) {
  Context context{.rank = static_cast<uint32_t>(rank),
                  .ranks = static_cast<uint32_t>(ranks),
                  .window_bytes = static_cast<uint64_t>(buffers_per_rank) << sim::Buffer::kAddressShift};
  // With one device every peer is that device, so that a kernel for many devices can run there too.
  for (int peer = 0; peer < kMaxRanks; ++peer) {
    const uint64_t first = uint64_t{1} << sim::Buffer::kAddressShift;
    context.windows_in[peer] = ranks == 1 ? first : peer < ranks ? first + peer * context.window_bytes : 0;
  }
  context.windows_out = context.windows_in;
  const auto source = [context](int64_t offset, std::span<std::byte> bytes) {
    const std::span<const std::byte> all = std::as_bytes(std::span(&context, 1));
    const std::span<const std::byte> rest = all.subspan(std::min(offset, std::ssize(all)));
    std::ranges::fill(bytes, std::byte{0});
    std::copy_n(rest.begin(), std::min(rest.size(), bytes.size()), bytes.begin());
  };
  return {source, sizeof(Context)};
}

std::filesystem::path path_for_rank(const std::filesystem::path& path, int rank) {
  return boost::replace_all_copy(path.string(), "{rank}", std::to_string(rank));
}

std::vector<std::filesystem::path> paths_for_ranks(const std::filesystem::path& path) {
  std::vector paths{path_for_rank(path, 0)};
  for (int rank = 1; rank < kMaxRanks && paths.front() != path; ++rank) {
    if (std::filesystem::path own = path_for_rank(path, rank); is_there(own)) paths.push_back(std::move(own));
  }
  return paths;
}

}  // namespace ptosim::driver
