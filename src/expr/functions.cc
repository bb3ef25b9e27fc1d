#include "expr/functions.h"

#include "base/ascii.h"
#include "expr/binding.h"

namespace winnow {
namespace {

constexpr std::array kTables = {build::NumberFunctions,  build::ConditionalFunctions,
                                build::CastFunctions,    build::CollectionFunctions,
                                build::StringFunctions,  build::TimeFunctions,
                                build::PatternFunctions, build::GeoFunctions};

}  // namespace

const Function* FindFunction(std::string_view name) {
  for (const auto table : kTables) {
    for (const Function& function : table()) {
      if (SameWord(function.name, name)) return &function;
    }
  }
  return nullptr;
}

std::vector<const Function*> AllFunctions() {
  std::vector<const Function*> all;
  for (const auto table : kTables) {
    for (const Function& function : table()) all.push_back(&function);
  }
  return all;
}

}  // namespace winnow
