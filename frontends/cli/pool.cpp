#include "frontends/cli/pool.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>
#include <map>

#include "frontends/cli/child.hpp"
#include "frontends/cli/options.hpp"
#include "frontends/cli/progress_bar.hpp"

namespace ptosim::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Lets this worker allocate `bytes` on top of the memory that it has inherited, such as a baseline.
void limit_memory(int64_t bytes) {
  std::array<int64_t, 6> pages{};  // The sixth field of statm is the number of data pages.
  std::ifstream sizes("/proc/self/statm");
  for (int64_t& count : pages) sizes >> count;
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, bytes + pages.back() * getpagesize());
  setrlimit(RLIMIT_DATA, &limit);
}

void serve(const Socket& parent, const PoolWork& work, const PoolOptions& options) {
  if (options.memory_bytes) limit_memory(*options.memory_bytes);
  const auto render = [&](traces::Report report) {
    const bool ran_out = std::ranges::count(report.findings, driver::kOutOfMemory, &sim::Finding::message) > 0;
    if (ran_out && options.memory_bytes)
      report.notes.push_back(
          fmt::format("it may take {}; --max-memory raises that limit", sim::size_text(*options.memory_bytes)));
    Result result = work.render(std::move(report));
    result.spends_worker = ran_out;
    return result;
  };
  for (std::optional<std::string> number; (number = parent.receive());) {
    Task task = work.task_for(std::stoul(*number));
    task.work = [&, plain = task.work] {
      std::optional<KernelProgress> progress;
      if (work.paths.size() == 1) progress.emplace();
      return plain();
    };
    parent.send(encode(work_on(task, render)));
  }
}

/// The parent's handle on one worker process, with the item that the worker is running.
class Worker {
 public:
  Worker(const PoolWork& work, const PoolOptions& options)
      : child_([&](const Socket& parent) { serve(parent, work, options); }) {}

  void start(std::size_t item) {
    item_ = item;
    started_at_ = Clock::now();
    child_.socket().send(std::to_string(item));
  }
  std::size_t item() const { return item_; }
  double seconds_until(Clock::time_point now) const { return std::chrono::duration<double>(now - started_at_).count(); }
  Child& child() { return child_; }

 private:
  Child child_;
  std::size_t item_ = 0;
  Clock::time_point started_at_;
};

/// Hands the items of a batch to workers, and passes their results on in the order of the items.
class Pool {
 public:
  Pool(const PoolWork& work, const PoolOptions& options) : work_(work), options_(options), count_(work.paths.size()) {}

  void run() {
    while (taken_ < count_) {
      while (std::ssize(workers_) < options_.jobs && started_ < count_)
        workers_.emplace_back(work_, options_).start(started_++);
      collect();
      for (; waiting_.contains(taken_); ++taken_) {
        bar_.clear();
        for (Result& result : waiting_[taken_]) work_.take(std::move(result));
        waiting_.erase(taken_);
        is_redraw_due_ = has_drawn_;
      }
      if (count_ > 1 && taken_ < count_ && (bar_.is_due() || is_redraw_due_)) draw();
    }
  }

 private:
  void draw() {
    const std::size_t done = taken_ + waiting_.size();
    bar_.draw(static_cast<double>(done) / static_cast<double>(count_), fmt::format("{} of {} kernels", done, count_));
    has_drawn_ = true;
    is_redraw_due_ = false;
  }

  /// This function and the next return whether the worker is finished, and so must leave the pool.
  bool stop_if_late(Worker& worker, Clock::time_point now) {
    if (!options_.timeout_seconds || worker.seconds_until(now) < *options_.timeout_seconds) return false;
    worker.child().stop();
    if (count_ == 1) bar_.clear_for_another();
    waiting_[worker.item()] = {work_.render(driver::failure(
        work_.paths[worker.item()],
        fmt::format("it was stopped after {} s; --timeout raises that limit", *options_.timeout_seconds)))};
    return true;
  }

  bool take_answer(Worker& worker) {
    const std::optional<std::string> answer = worker.child().socket().receive();
    if (!answer && count_ == 1) bar_.clear_for_another();
    waiting_[worker.item()] =
        answer ? decode(*answer) : Results{work_.render(crash(work_.paths[worker.item()], worker.child().end()))};
    if (!answer || std::ranges::any_of(waiting_[worker.item()], &Result::spends_worker) || started_ == count_)
      return true;
    worker.start(started_++);
    return false;
  }

  /// Waits a moment for results, and gives each worker that has one its next item.
  void collect() {
    std::vector<pollfd> sockets;
    sockets.reserve(workers_.size());
    for (Worker& worker : workers_) sockets.push_back({worker.child().socket().descriptor(), POLLIN});
    if (poll(sockets.data(), sockets.size(), ProgressBar::kInterval.count()) < 0) return;
    const Clock::time_point now = Clock::now();
    auto socket = sockets.begin();
    std::erase_if(workers_, [&](Worker& worker) {
      return socket++->revents != 0 ? take_answer(worker) : stop_if_late(worker, now);
    });
  }

  const PoolWork& work_;
  const PoolOptions& options_;
  std::size_t count_;
  std::list<Worker> workers_;  // Only busy workers: each is running an item.
  std::map<std::size_t, Results> waiting_;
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

void add_pool_limits(CLI::App& command, PoolOptions& options) {
  const OptionGroup group(command, "Limits");
  add_timeout_option(command, options.timeout_seconds);
  // Below this, a worker could not even say what went wrong.
  constexpr int64_t kLeastBytes = 64 << 20;
  const auto set_memory = [&](const std::string& text) {
    options.memory_bytes = size_in_bytes("--max-memory", text, kLeastBytes, int64_t{1} << 50);
  };
  command
      .add_option_function<std::string>("--max-memory", set_memory, "What one kernel may take; default: all there is")
      ->type_name("SIZE");
}

void run_on_workers(const PoolWork& work, const PoolOptions& options) { Pool(work, options).run(); }

Result run_alone(const Task& task, const Renderer& render, const PoolOptions& options) {
  Result result;
  run_on_workers({{task.path}, [&](std::size_t) { return task; }, render, [&](Result own) { result = std::move(own); }},
                 options);
  return result;
}

}  // namespace ptosim::cli
