#include "expr/kernel.h"

#include "base/text.h"

namespace winnow {

Result<void> TextMaker::Run(Operands arguments, Batch& out) {
  text_.clear();
  ends_.resize(out.size());
  for (std::size_t row = 0; row < out.size(); ++row) {
    if (out.nulls[row] == 0) WINNOW_TRY(Append(arguments, row, out, text_));
    if (text_.size() > kBatchTextBytesMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "a function makes more than the limit of {} bytes for one batch of rows",
                  WithCommas(kBatchTextBytesMax));
    }
    ends_[row] = text_.size();
  }
  // Only now has the text stopped moving.
  std::size_t start = 0;
  for (std::size_t row = 0; row < out.size(); ++row) {
    out.bytes[row] = {text_.data() + start, ends_[row] - start};
    start = ends_[row];
  }
  return {};
}

}  // namespace winnow
