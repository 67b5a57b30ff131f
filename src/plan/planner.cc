#include "plan/planner.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "ops/framework/registry.h"
#include "plan/emit.h"
#include "plan/foreign/imported_plan.h"
#include "plan/schedule/order.h"
#include "plan/schedule/plan_for_memory.h"
#include "plan/schedule/plan_for_speed.h"
#include "program/checker.h"

namespace plumb::plan {
namespace {

using SharedWorkload = std::shared_ptr<const Workload>;

// A plan, and the tasks that it is for.
struct Plan {
  SharedWorkload work;
  ArenaPlan arena;
};

class Planner {
 public:
  Planner(Graph& graph, const ModelOptions& options)
      : graph_(graph),
        options_(options),
        traits_(traits_of(options.target)),
        threads_(traits_.has_threads ? options.threads : 1),
        limit_(static_cast<std::int64_t>(std::min<std::size_t>(options.arena_limit, kMaxBytes))) {}

  Result<Program, LoadError> plan_afresh() {
    PLUMB_TRY_VALUE(plan, limit_ > 0 ? plan_within_limit() : plan_as_preferred());
    if (limit_ > 0 && plan.arena.arena_bytes > limit_) {
      return too_small("the smallest plan", plan.arena.arena_bytes);
    }
    return emit(*plan.work, std::move(plan.arena));
  }

  // Returns the first plan that fits in a list from the fastest to the smallest, or else the
  // smallest of them. How small each can be does not depend on the limit, so a refusal states
  // exactly the min limit that is accepted.
  Result<Plan, LoadError> plan_within_limit() {
    PLUMB_TRY_VALUE(fast, lower_in_order(Preference::speed));
    Plan best = {fast, plan_for_speed(*fast, traits_, threads_)};
    if (best.arena.arena_bytes <= limit_) return best;

    // These kernels need less scratch. Fewer rows in a call then shorten the rings.
    PLUMB_TRY_VALUE(frugal, lower_in_order(Preference::memory));
    const std::pair<SharedWorkload, CallSize> fallbacks[] = {{fast, traits_.memory_calls},
                                                             {frugal, traits_.memory_calls},
                                                             {frugal, {.rows = 2}},
                                                             {frugal, {.rows = 1}}};
    for (const auto& [work, call_size] : fallbacks) {
      ArenaPlan arena = plan_for_memory(*work, traits_, call_size, threads_, limit_);
      if (arena.arena_bytes < best.arena.arena_bytes) best = {work, std::move(arena)};
      if (best.arena.arena_bytes <= limit_) break;
    }
    return best;
  }

  Result<Program, LoadError> follow(const std::optional<FilePlan>& file) {
    if (!file) return LoadError(invalid("the file has no memory plan"));
    const auto refuse = [&](const char* verdict, const std::string& reason) {
      return LoadError(ErrorCode::invalid,
                       "the file's memory plan (" + file->table + ") " + verdict + ": " + reason);
    };
    if (!file->problem.empty()) return refuse("cannot be read", file->problem);

    PLUMB_TRY_VALUE(lowered, ops::lower_graph(graph_, {options_.target, options_.prefer, false}));
    Workload work = make_workload(graph_, std::move(lowered), options_.keep_inputs);
    auto plan = import_plan(work, *file, traits_, threads_);
    if (!plan) return refuse("is unsafe", plan.error().message());
    if (limit_ > 0 && plan->arena_bytes > limit_)
      return too_small("the file's plan", plan->arena_bytes);
    PLUMB_TRY_VALUE(program, emit(work, std::move(*plan)));
    program.alignment = 1;
    if (const Status safe = check_program(program); !safe) {
      return refuse("is unsafe", safe.error().message());
    }
    return std::move(program);
  }

 private:
  Result<SharedWorkload, LoadError> lower_in_order(Preference prefer) {
    PLUMB_TRY_VALUE(lowered, ops::lower_graph(graph_, {options_.target, prefer}));
    Workload work = make_workload(graph_, std::move(lowered), options_.keep_inputs);
    order_for_memory(work);
    return std::make_shared<const Workload>(std::move(work));
  }

  Result<Plan, LoadError> plan_as_preferred() {
    PLUMB_TRY_VALUE(work, lower_in_order(options_.prefer));
    return Plan{work, options_.prefer == Preference::speed
                          ? plan_for_speed(*work, traits_, threads_)
                          : plan_for_memory(*work, traits_, traits_.memory_calls, threads_)};
  }

  [[nodiscard]] LoadError too_small(const char* plan, std::int64_t bytes) const {
    return unsupported("the arena limit is ", limit_, " bytes, but ", plan, " needs ", bytes);
  }

  Result<Program, LoadError> emit(const Workload& work, ArenaPlan plan) const {
    PLUMB_TRY_VALUE(program, emit_program(work, std::move(plan), traits_));
    program.target = options_.target;
    program.threads = threads_;
    return std::move(program);
  }

  Graph& graph_;
  const ModelOptions& options_;
  TargetTraits traits_;
  std::int32_t threads_;
  std::int64_t limit_;
};

// Tensors that passes have since removed count too: they have their shapes and their places.
std::size_t arena_bytes_of(const Graph& graph, const FilePlan& file) {
  std::size_t top = 0;
  for (std::size_t id = 0; id < std::min(file.tensor_offsets.size(), graph.tensors.size()); ++id) {
    const std::int64_t offset = file.tensor_offsets[id];
    if (offset >= 0 && fits_size_limit(graph.tensors[id])) {
      top = std::max(top, static_cast<std::size_t>(offset) + graph.tensors[id].bytes());
    }
  }
  return top;
}

}  // namespace

Result<Program, LoadError> make_program(Graph& graph, const std::optional<FilePlan>& file_plan,
                                        const ModelOptions& options) {
  Planner planner(graph, options);
  PLUMB_TRY_VALUE(program, options.plan == PlanSource::file ? planner.follow(file_plan)
                                                            : planner.plan_afresh());
  if (file_plan && file_plan->problem.empty()) {
    program.file_arena_bytes = arena_bytes_of(graph, *file_plan);
  }
  return std::move(program);
}

Result<std::int64_t, LoadError> min_arena_limit(Graph& graph, ModelOptions options) {
  options.arena_limit = 1;
  PLUMB_TRY_VALUE(smallest, Planner(graph, options).plan_within_limit());
  return std::max<std::int64_t>(smallest.arena.arena_bytes, 1);
}

}  // namespace plumb::plan
