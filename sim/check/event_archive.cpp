#include "sim/check/event_archive.hpp"

#include <algorithm>
#include <bit>

#include "sim/support/varint.hpp"

namespace ptosim::sim {
namespace {

constexpr std::size_t kPageBytes = 8192;

}  // namespace

bool EventArchive::add(const Event& event) {
  if (number_of(event.epoch) >= journals_.size()) journals_.resize(number_of(event.epoch) + 1);
  Journal& journal = journals_[number_of(event.epoch)];
  if (event.epoch.count <= journal.latest_count) return false;
  journal.latest_count = event.epoch.count;

  std::size_t depth = 0;
  for (const Iteration* trip = event.origin.iteration.get(); trip != nullptr; trip = trip->outer.get()) ++depth;
  const std::size_t most_bytes = (5 + 3 * depth) * kMaxVarintBytes;
  if (journal.pages.empty() || journal.pages.back().size + most_bytes > journal.pages.back().bytes.size()) {
    if (!journal.pages.empty() && !spill_.may_keep(kPageBytes)) {
      Page& full = journal.pages.back();
      full.offset = spill_.write(std::span(full.bytes).first(full.size));
      full.bytes = std::vector<std::byte>();
    }
    journal.pages.push_back({event.epoch.count, std::vector<std::byte>(std::max(kPageBytes, most_bytes))});
  }
  Page& page = journal.pages.back();
  std::byte* end = page.bytes.data() + page.size;
  put_varint(end, event.epoch.count - page.first_count);
  put_varint(end, event.block);
  put_varint(end, event.issued);
  put_varint(end, event.record);
  put_varint(end, depth);
  for (const Iteration* trip = event.origin.iteration.get(); trip != nullptr; trip = trip->outer.get()) {
    put_varint(end, std::bit_cast<uintptr_t>(trip->loop));
    put_varint(end, trip->value);
    put_varint(end, trip->trip);
  }
  page.size = end - page.bytes.data();
  return true;
}

void EventArchive::complete(Event& event) const {
  const std::vector<Page>& pages = journals_[number_of(event.epoch)].pages;
  const Page& page = *std::prev(std::ranges::upper_bound(pages, event.epoch.count, {}, &Page::first_count));
  std::vector<std::byte> bytes = page.bytes;
  if (bytes.empty()) {
    bytes.resize(page.size);
    spill_.read(page.offset, bytes);
  }
  std::vector<Iteration> trips;
  const std::byte* next = bytes.data();
  for (bool is_found = false; !is_found;) {
    is_found = page.first_count + take_varint(next) == event.epoch.count;
    event.block = static_cast<int>(take_varint(next));
    event.issued = static_cast<int64_t>(take_varint(next));
    event.record = static_cast<int64_t>(take_varint(next));
    trips.resize(take_varint(next));
    for (Iteration& trip : trips) {
      trip.loop = std::bit_cast<const SourceOp*>(take_varint(next));
      trip.value = static_cast<int64_t>(take_varint(next));
      trip.trip = static_cast<int64_t>(take_varint(next));
    }
  }
  for (auto trip = trips.rbegin(); trip != trips.rend(); ++trip)
    event.origin.enter(trip->loop, trip->value, trip->trip, event.origin.iteration);
}

}  // namespace ptosim::sim
