// A field of tags is stored as it was written, so that a change is only a patch. Most hold one bare
// tag, which the column's own indexes find. For the others an inner column has a signature, with
// two bits for each tag, which rules out most rows before their text is read.
#pragma once

#include <string>
#include <vector>

#include "keyspace/index.h"

namespace winnow::keyspace {

// 0 unless `text` has a separator, or spaces at an end.
std::int64_t SignatureOf(std::string_view text, char separator);

struct WantedTags {
  std::vector<std::string> whole;
  std::vector<std::string> patterns;  // As in glob.h.
};

// Whether a row has any of them. It is never true if the row lacks the field.
Result<Expression> HasTag(const Field& field, const WantedTags& wanted);

}  // namespace winnow::keyspace
