// What the commands have in common when they launch the kernel of a request.
#pragma once

#include "frontends/driver/compare/stores.hpp"
#include "frontends/driver/explore/explorer.hpp"
#include "frontends/driver/output_writer.hpp"
#include "frontends/driver/session.hpp"
#include "frontends/driver/source.hpp"

namespace ptosim::driver {

/// One kernel of a request, with all that a command needs to run it and the report that it adds to.
struct KernelJob {
  const Request& request;
  const Source& source;
  const Session& session;
  std::shared_ptr<Kernel> kernel;
  traces::Report& report;
};

/// Gives a kernel the arguments of its request and case, and assumes the others. It also puts the entry and the numbers
/// of blocks and ranks in the report. Throws a located sim::Error if an argument does not fit.
Arguments bind(const KernelJob& job);

/// Tells each wrong buffer which stores of the kernel wrote its wrong elements. The run for this has no checks.
void blame_stores(const KernelJob& job, const std::vector<WrongBuffer>& wrong_buffers);

/// The base class of the launchers of `run`, `check` and `golden`. It binds the request's arguments, chooses the sync
/// mode, and reports the values and the code that the result holds for.
class RequestLauncher : public Launcher {
 public:
  explicit RequestLauncher(const KernelJob& job) : job_(job) {}

  void learn(const sim::Restart& restart) final { job_.kernel->learn(restart); }
  void review(const sim::Launch& launch, sim::Outcome& outcome) final;
  void describe(sim::Launch& launch, const sim::Outcome& outcome) final;

 protected:
  /// Binds the arguments, and gives the assumed ones the values of the main path. Every prepare() starts with it.
  void set_up(sim::Launch& launch);
  /// Throws a sim::Error if the result is ok only because the assumed values left nothing to check.
  void require_work();

  const KernelJob& job() const { return job_; }
  const Request& request() const { return job_.request; }
  traces::Report& report() const { return job_.report; }
  Arguments& arguments() { return arguments_; }
  Explorer& explorer() { return *explorer_; }
  OutputWriter output_writer() { return {request(), arguments_, report()}; }
  models::Replay replay_of(sim::Recording recording) const;
  /// Makes the launch use another kernel, which must have the same parameters.
  void replace_kernel(std::shared_ptr<Kernel> kernel, sim::Launch& launch);

 private:
  void add_advice(const sim::Outcome& outcome);
  /// For --redundant, adds a note for each flag and barrier that orders nothing.
  void list_redundant(const sim::Launch& launch, const sim::Outcome& outcome);

  KernelJob job_;
  Arguments arguments_;
  std::unique_ptr<Explorer> explorer_;
};

}  // namespace ptosim::driver
