// The models and sessions of plumb.h.
#include "plumb/model.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include <iterator>
#include "c_api/boundary.h"
#include "c_api/model_options.h"

// NOLINTBEGIN(readability-identifier-naming)
struct plumb_model {
  plumb::Model model;
  // Each of these points into the one before it. Moving a vector keeps its elements in place.
  std::vector<plumb_tensor_info> tensors = {};
  std::vector<const plumb_tensor_info*> tensor_addresses = {};
  std::vector<plumb_signature_info> signatures = {};
};

struct plumb_session {
  plumb::Session session;
  // Room for the arguments of any signature's run, which must not allocate.
  std::vector<plumb::ConstBuffer> inputs = {};
  std::vector<plumb::Buffer> outputs = {};
};
// NOLINTEND(readability-identifier-naming)

namespace plumb::c_api {
namespace {

static_assert(PLUMB_ARENA_ALIGNMENT == Model::kArenaAlignment);

plumb_tensor_info tensor_to_c(const TensorInfo& tensor) {
  return {tensor.name.c_str(),
          tensor.shape.begin(),
          static_cast<std::size_t>(tensor.shape.rank()),
          tensor.bytes,
          to_c(tensor.type),
          tensor.scale,
          tensor.zero_point,
          tensor.signature_name.c_str()};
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
  plumb_model handle = {*model};
  for (const SignatureInfo& signature : model->signatures()) {
    for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
      std::ranges::transform(*tensors, std::back_inserter(handle.tensors), tensor_to_c);
    }
  }
  for (const plumb_tensor_info& tensor : handle.tensors) handle.tensor_addresses.push_back(&tensor);
  const plumb_tensor_info* const* next = handle.tensor_addresses.data();
  for (const auto& [key, inputs, outputs, refusal] : model->signatures()) {
    handle.signatures.push_back({key.c_str(), refusal ? refusal->message() : nullptr, next,
                                 inputs.size(), next + inputs.size(), outputs.size()});
    next += inputs.size() + outputs.size();
  }
  return {std::move(handle)};
}

template <class... Memory>
Made<plumb_session> session_handle(const plumb_model* model, Memory... memory) {
  PLUMB_TRY(check_given("model", model));
  PLUMB_TRY_VALUE(session, model->model.session(memory...));
  plumb_session handle = {std::move(session)};
  for (const plumb_signature_info& signature : model->signatures) {
    handle.inputs.reserve(signature.input_count);
    handle.outputs.reserve(signature.output_count);
  }
  return {std::move(handle)};
}

template <class Theirs, class Ours>
Status buffers_from_c(const char* name, const Theirs* theirs, std::size_t count,
                      std::size_t expected, std::vector<Ours>& ours) {
  if (count != expected) {
    return invalid("the model takes ", expected, " ", name, ", but ", count, " were given");
  }
  if (count != 0) PLUMB_TRY(check_given(name, theirs));
  ours.clear();
  for (const auto& [data, bytes] : std::span(theirs, count)) ours.emplace_back(data, bytes);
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

plumb_status plumb_model_resize(const plumb_model* model, const plumb_input_shape* shapes,
                                const char* const* shape_signatures, std::size_t shape_count,
                                plumb_model** resized, plumb_error* error) {
  return hand_over("resized", resized, error, [&]() -> Made<plumb_model> {
    PLUMB_TRY(check_given("model", model));
    const plumb_model_options given = {.size = sizeof(plumb_model_options),
                                       .shapes = shapes,
                                       .shape_count = shape_count,
                                       .shape_signatures = shape_signatures};
    PLUMB_TRY_VALUE(converted, options_from_c(&given));
    return model_handle(model->model.resized(std::move(converted.shapes)));
  });
}

void plumb_model_free(plumb_model* model) { delete model; }

std::size_t plumb_model_signature_count(const plumb_model* model) {
  return model ? model->signatures.size() : 0;
}

const plumb_signature_info* plumb_model_signature(const plumb_model* model, std::size_t position) {
  return position < plumb_model_signature_count(model) ? &model->signatures[position] : nullptr;
}

std::size_t plumb_model_input_count(const plumb_model* model) {
  return model ? model->signatures[0].input_count : 0;
}

std::size_t plumb_model_output_count(const plumb_model* model) {
  return model ? model->signatures[0].output_count : 0;
}

const plumb_tensor_info* plumb_model_input(const plumb_model* model, std::size_t position) {
  return position < plumb_model_input_count(model) ? model->signatures[0].inputs[position]
                                                   : nullptr;
}

const plumb_tensor_info* plumb_model_output(const plumb_model* model, std::size_t position) {
  return position < plumb_model_output_count(model) ? model->signatures[0].outputs[position]
                                                    : nullptr;
}

std::size_t plumb_model_arena_bytes(const plumb_model* model) {
  return model ? model->model.arena_bytes() : 0;
}

std::size_t plumb_model_state_bytes(const plumb_model* model) {
  return model ? model->model.state_bytes() : 0;
}

std::size_t plumb_model_saved_state_bytes(const plumb_model* model) {
  return model ? model->model.saved_state_bytes() : 0;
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

plumb_status plumb_session_create_with_state(const plumb_model* model, void* arena,
                                             std::size_t arena_bytes, void* state,
                                             std::size_t state_bytes, plumb_session** session,
                                             plumb_error* error) {
  return hand_over("session", session, error, [&] {
    return session_handle(model, Buffer(arena, arena_bytes), Buffer(state, state_bytes));
  });
}

void plumb_session_free(plumb_session* session) { delete session; }

plumb_status plumb_session_choose_signature(plumb_session* session, const char* key,
                                            plumb_error* error) {
  const auto choose = [&]() -> Status {
    PLUMB_TRY(check_given("session", session));
    PLUMB_TRY(check_given("key", key));
    return session->session.choose_signature(key);
  };
  return report(choose(), error);
}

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
    const SignatureInfo& signature = session->session.signature();
    PLUMB_TRY(
        buffers_from_c("inputs", inputs, input_count, signature.inputs.size(), session->inputs));
    PLUMB_TRY(buffers_from_c("outputs", outputs, output_count, signature.outputs.size(),
                             session->outputs));
    return session->session.run(session->inputs, session->outputs);
  };
  return report(run(), error);
}

void plumb_session_interrupt(plumb_session* session) {
  if (session != nullptr) session->session.interrupt();
}

void plumb_session_reset(plumb_session* session) {
  if (session != nullptr) session->session.reset();
}

plumb_status plumb_session_save_state(const plumb_session* session, void* saved, std::size_t bytes,
                                      plumb_error* error) {
  return report(
      session ? session->session.save_state({saved, bytes}) : check_given("session", session),
      error);
}

plumb_status plumb_session_restore_state(plumb_session* session, const void* saved,
                                         std::size_t bytes, plumb_error* error) {
  return report(
      session ? session->session.restore_state({saved, bytes}) : check_given("session", session),
      error);
}
