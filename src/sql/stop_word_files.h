#pragma once

#include "sql/context.h"

namespace winnow::sql {

// The statement with the words of each file that a `stopwords` option names moved to the
// `stopwords_list` beside it. So a table never needs the file again, nor does its dump.
Result<Definition> WithStopWordFilesRead(const Context& context, Definition definition);

}  // namespace winnow::sql
