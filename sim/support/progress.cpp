#include "sim/support/progress.hpp"

#include <utility>

namespace ptosim::sim {
namespace {

thread_local const ProgressWatcher* innermost = nullptr;

}  // namespace

ProgressWatcher::ProgressWatcher(std::function<void(const Progress&)> see)
    : see_(std::move(see)), outer_(std::exchange(innermost, this)) {}

ProgressWatcher::~ProgressWatcher() { innermost = outer_; }

void ProgressWatcher::report(const Progress& progress) {
  if (innermost != nullptr) innermost->see_(progress);
}

}  // namespace ptosim::sim
