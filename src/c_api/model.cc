// The models and sessions of plumb.h.
#include "plumb/model.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "c_api/boundary.h"
#include "c_api/custom_operator.h"

// NOLINTBEGIN(readability-identifier-naming)
struct plumb_model {
  plumb::Model model;
  std::vector<plumb_tensor_info> inputs;  // They point into `model`.
  std::vector<plumb_tensor_info> outputs;
};

struct plumb_session {
  plumb::Session session;
  // Room for the arguments of a run, which must not allocate.
  std::vector<plumb::ConstBuffer> inputs;
  std::vector<plumb::Buffer> outputs;
};
// NOLINTEND(readability-identifier-naming)

namespace plumb::c_api {
namespace {

constexpr std::size_t kFirstOptionsSize = PLUMB_SIZE_THROUGH(plumb_model_options, device);
static_assert(sizeof(plumb_model_options) ==
              PLUMB_SIZE_THROUGH(plumb_model_options, custom_operator_count));
static_assert(PLUMB_ARENA_ALIGNMENT == Model::kArenaAlignment);

Result<std::vector<InputShape>> shapes_from_c(const plumb_model_options& given) {
  if (given.shape_count != 0) PLUMB_TRY(check_given("options->shapes", given.shapes));
  std::vector<InputShape> shapes;
  for (const auto& [input, dims, rank] : std::span(given.shapes, given.shape_count)) {
    if (rank != 0) PLUMB_TRY(check_given("an input's new shape", dims));
    if (rank > Shape::kMaxRank) {
      return unsupported("a shape has rank ", rank, "; the limit is ", Shape::kMaxRank);
    }
    shapes.push_back({input == nullptr ? "" : input, Shape(std::span(dims, rank))});
  }
  return shapes;
}

Result<std::vector<CustomOperator>> custom_operators_from_c(const plumb_model_options& given) {
  const std::size_t count = given.custom_operator_count;
  if (count != 0) PLUMB_TRY(check_given("options->custom_operators", given.custom_operators));
  std::vector<CustomOperator> operators;
  for (const plumb_custom_operator& theirs : std::span(given.custom_operators, count)) {
    PLUMB_TRY_VALUE(custom, custom_operator_from_c(theirs));
    operators.push_back(std::move(custom));
  }
  return operators;
}

Result<ModelOptions> options_from_c(const plumb_model_options* theirs) {
  plumb_model_options given = {};
  if (theirs != nullptr) {
    PLUMB_TRY(read_growable("options", theirs, kFirstOptionsSize, {&given, sizeof given}));
  }
  if (given.prefer != PLUMB_PREFER_SPEED && given.prefer != PLUMB_PREFER_MEMORY) {
    return invalid("there is no preference numbered ", given.prefer);
  }
  if (given.plan != PLUMB_PLAN_FRESH && given.plan != PLUMB_PLAN_FILE) {
    return invalid("there is no plan source numbered ", given.plan);
  }
  PLUMB_TRY_VALUE(target, target_named(given.target));
  PLUMB_TRY_VALUE(shapes, shapes_from_c(given));
  PLUMB_TRY_VALUE(custom_operators, custom_operators_from_c(given));
  return ModelOptions{
      .threads = given.threads == 0 ? 1 : given.threads,
      .target = target,
      .prefer = given.prefer == PLUMB_PREFER_MEMORY ? Preference::memory : Preference::speed,
      .arena_limit = given.arena_limit,
      .keep_inputs = given.keep_inputs != 0,
      .plan = given.plan == PLUMB_PLAN_FILE ? PlanSource::file : PlanSource::fresh,
      .shapes = std::move(shapes),
      .device = given.device == nullptr ? "" : given.device,
      .tune = given.tune != 0,
      .custom_operators = std::move(custom_operators)};
}

std::vector<plumb_tensor_info> tensors_to_c(std::span<const TensorInfo> tensors) {
  std::vector<plumb_tensor_info> infos;
  for (const TensorInfo& tensor : tensors) {
    infos.push_back({tensor.name.c_str(), tensor.shape.begin(),
                     static_cast<std::size_t>(tensor.shape.rank()), tensor.bytes, to_c(tensor.type),
                     tensor.scale, tensor.zero_point});
  }
  return infos;
}

template <class Handle>
using Made = Result<Handle, LoadError>;

// Puts what `make` returns on the heap. No exception may reach C.
template <class Handle, class Make>
plumb_status hand_over(const char* name, Handle** handle, plumb_error* error, const Make& make) {
  if (handle == nullptr) return report(check_given(name, handle), error);
  *handle = nullptr;
  try {
    Made<Handle> made = make();
    if (!made) return report_failure(made.error().code(), made.error().message(), error);
    *handle = new Handle(std::move(*made));
    return PLUMB_OK;
  } catch (const std::bad_alloc&) {
    return report_failure(ErrorCode::system, "there is not enough memory", error);
  } catch (const std::exception& failure) {
    return report_failure(ErrorCode::system, failure.what(), error);
  }
}

Made<plumb_model> model_handle(const Result<Model, LoadError>& model) {
  if (!model) return model.error();
  return plumb_model{*model, tensors_to_c(model->inputs()), tensors_to_c(model->outputs())};
}

template <class... Arena>
Made<plumb_session> session_handle(const plumb_model* model, Arena... arena) {
  PLUMB_TRY(check_given("model", model));
  PLUMB_TRY_VALUE(session, model->model.session(arena...));
  return plumb_session{std::move(session), std::vector<ConstBuffer>(model->inputs.size()),
                       std::vector<Buffer>(model->outputs.size())};
}

template <class Theirs, class Ours>
Status buffers_from_c(const char* name, const Theirs* theirs, std::size_t count,
                      std::vector<Ours>& ours) {
  if (count != ours.size()) {
    return invalid("the model takes ", ours.size(), " ", name, ", but ", count, " were given");
  }
  if (count != 0) PLUMB_TRY(check_given(name, theirs));
  for (std::size_t k = 0; k < count; ++k) ours[k] = {theirs[k].data, theirs[k].bytes};
  return {};
}

}  // namespace
}  // namespace plumb::c_api

using namespace plumb;
using namespace plumb::c_api;

plumb_status plumb_model_load(const char* path, const plumb_model_options* options,
                              plumb_model** model, plumb_error* error) {
  return hand_over("model", model, error, [&]() -> Made<plumb_model> {
    PLUMB_TRY(check_given("path", path));
    PLUMB_TRY_VALUE(converted, options_from_c(options));
    return model_handle(Model::load(path, converted));
  });
}

plumb_status plumb_model_from_bytes(const void* data, std::size_t bytes,
                                    const plumb_model_options* options, plumb_model** model,
                                    plumb_error* error) {
  return hand_over("model", model, error, [&]() -> Made<plumb_model> {
    PLUMB_TRY(check_given("data", data));
    PLUMB_TRY_VALUE(converted, options_from_c(options));
    return model_handle(Model::from_bytes({data, bytes}, converted));
  });
}

void plumb_model_free(plumb_model* model) { delete model; }

std::size_t plumb_model_input_count(const plumb_model* model) {
  return model ? model->inputs.size() : 0;
}

std::size_t plumb_model_output_count(const plumb_model* model) {
  return model ? model->outputs.size() : 0;
}

const plumb_tensor_info* plumb_model_input(const plumb_model* model, std::size_t position) {
  return position < plumb_model_input_count(model) ? &model->inputs[position] : nullptr;
}

const plumb_tensor_info* plumb_model_output(const plumb_model* model, std::size_t position) {
  return position < plumb_model_output_count(model) ? &model->outputs[position] : nullptr;
}

std::size_t plumb_model_arena_bytes(const plumb_model* model) {
  return model ? model->model.arena_bytes() : 0;
}

std::size_t plumb_model_constant_bytes(const plumb_model* model) {
  return model ? model->model.constant_bytes() : 0;
}

const char* plumb_model_target(const plumb_model* model) {
  return model ? name_of(model->model.target()) : nullptr;
}

plumb_status plumb_session_create(const plumb_model* model, plumb_session** session,
                                  plumb_error* error) {
  return hand_over("session", session, error, [&] { return session_handle(model); });
}

plumb_status plumb_session_create_in(const plumb_model* model, void* arena, std::size_t arena_bytes,
                                     plumb_session** session, plumb_error* error) {
  return hand_over("session", session, error,
                   [&] { return session_handle(model, Buffer(arena, arena_bytes)); });
}

void plumb_session_free(plumb_session* session) { delete session; }

void* plumb_session_input(plumb_session* session, std::size_t position) {
  return session ? session->session.input(position).data() : nullptr;
}

const void* plumb_session_output(const plumb_session* session, std::size_t position) {
  return session ? session->session.output(position).data() : nullptr;
}

plumb_status plumb_session_run(plumb_session* session, plumb_error* error) {
  return report(session ? session->session.run() : check_given("session", session), error);
}

plumb_status plumb_session_run_buffers(plumb_session* session, const plumb_const_buffer* inputs,
                                       std::size_t input_count, const plumb_buffer* outputs,
                                       std::size_t output_count, plumb_error* error) {
  const auto run = [&]() -> Status {
    PLUMB_TRY(check_given("session", session));
    PLUMB_TRY(buffers_from_c("inputs", inputs, input_count, session->inputs));
    PLUMB_TRY(buffers_from_c("outputs", outputs, output_count, session->outputs));
    return session->session.run(session->inputs, session->outputs);
  };
  return report(run(), error);
}
