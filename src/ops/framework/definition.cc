#include "ops/framework/definition.h"

#include <array>
#include <limits>
#include <type_traits>

#include "core/check.h"
#include "ops/framework/definition_lists.h"

namespace plumb::ops {
namespace {

using DefinitionIndex =
    std::array<const OpDefinition*, std::numeric_limits<std::underlying_type_t<Op>>::max() + 1>;

DefinitionIndex index_definitions() {
  static const OpDefinition blank;
  DefinitionIndex index;
  index.fill(&blank);
  for (DefinitionList* const list : kDefinitionLists) {
    for (const OpDefinition& definition : list()) {
      const OpDefinition*& entry = index[static_cast<std::size_t>(definition.op)];
      PLUMB_DCHECK(entry == &blank);
      entry = &definition;
    }
  }
  return index;
}

}  // namespace

const OpDefinition& definition_of(Op op) {
  static const DefinitionIndex index = index_definitions();
  return *index[static_cast<std::size_t>(op)];
}

}  // namespace plumb::ops
