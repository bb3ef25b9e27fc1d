// What a database should hold, in the plainest terms, and a check of a real one against that.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "table/table_view.h"

namespace winnow {

struct ModelTable {
  std::vector<std::string> columns;  // The key first.
  std::map<Value, Row> rows;
};

using Model = std::map<std::string, ModelTable>;

// What one write did. It throws if what the write saw of the database contradicts the model.
using Effect = std::function<void(Model&)>;

// Throws std::logic_error with `what` unless `holds`.
void Require(bool holds, std::string_view what);

// Compares a scan; and, if the table has the columns "n" and "v", a filter, a sort and searches
// that are drawn from `random`. A difference throws, and a query's own failure is returned.
Result<void> CompareWithModel(const TableView& table, const ModelTable& model, Random& random);

// One of the few that a text field of the model holds.
std::string RandomWord(Random& random);

}  // namespace winnow
