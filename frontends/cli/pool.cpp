#include "frontends/cli/pool.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <map>

#include "frontends/cli/child.hpp"
#include "frontends/cli/progress_bar.hpp"

namespace ptosim::cli {
namespace {

class Worker {
 public:
  explicit Worker(const PoolWork& work)
      : child_([&work](const Socket& parent) {
          for (std::optional<std::string> number; (number = parent.receive());)
            parent.send(encode(work.run(std::stoul(*number))));
        }) {}

  void start(std::size_t item) {
    item_ = item;
    child_.socket().send(std::to_string(item));
  }
  std::size_t item() const { return item_; }
  Child& child() { return child_; }

 private:
  Child child_;
  std::size_t item_ = 0;
};

class Pool {
 public:
  Pool(const PoolWork& work, int jobs) : work_(work), jobs_(jobs) {}

  void run() {
    while (taken_ < work_.count) {
      while (std::ssize(workers_) < jobs_ && started_ < work_.count) workers_.emplace_back(work_).start(started_++);
      collect();
      for (; waiting_.contains(taken_); ++taken_) {
        bar_.clear();
        work_.take(std::move(waiting_.extract(taken_).mapped()));
        is_redraw_due_ = has_drawn_;
      }
      if (taken_ < work_.count && (bar_.is_due() || is_redraw_due_)) draw();
    }
  }

 private:
  void draw() {
    const std::size_t done = taken_ + waiting_.size();
    bar_.draw(static_cast<double>(done) / static_cast<double>(work_.count),
              fmt::format("{} of {} kernels", done, work_.count));
    has_drawn_ = true;
    is_redraw_due_ = false;
  }

  /// Waits a moment for results, and gives each worker that has one its next item.
  void collect() {
    std::vector<pollfd> sockets;
    sockets.reserve(workers_.size());
    for (Worker& worker : workers_) sockets.push_back({worker.child().socket().descriptor(), POLLIN});
    if (poll(sockets.data(), sockets.size(), ProgressBar::kInterval.count()) <= 0) return;
    auto socket = sockets.begin();
    std::erase_if(workers_, [&](Worker& worker) {
      if (socket++->revents == 0) return false;
      const std::optional<std::string> answer = worker.child().socket().receive();
      waiting_[worker.item()] = answer ? decode(*answer) : work_.on_crash(worker.item(), worker.child().end());
      if (!answer || started_ == work_.count) return true;
      worker.start(started_++);
      return false;
    });
  }

  const PoolWork& work_;
  int jobs_;
  std::list<Worker> workers_;  // Each has an item.
  std::map<std::size_t, Result> waiting_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  ProgressBar bar_;
  bool has_drawn_ = false;
  bool is_redraw_due_ = false;
};

}  // namespace

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

void run_on_workers(const PoolWork& work, int jobs) { Pool(work, jobs).run(); }

}  // namespace ptosim::cli
