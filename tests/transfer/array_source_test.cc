#include "transfer/array_source.h"

#include <fstream>

#include "cli/query_batch.h"
#include "support/check.h"
#include "support/temporary_folder.h"
#include "support/vectors.h"

namespace winnow::transfer {
namespace {

TEST(ArraySource, TurnsColumnsIntoRowsABlockAtATime) {
  const TemporaryFolder folder;
  const Vectors rows = Gaussian(1000, 7, 1);
  {
    std::ofstream file(folder / "columns");
    for (std::size_t i = 0; i < rows.values.size(); ++i) {
      file.write(reinterpret_cast<const char*>(&rows[i % 1000][i / 1000]), sizeof(float));
    }
  }
  for (const std::size_t block_rows : {1, 300, 1000, 5000}) {
    const auto source = Must(OpenArray(Must(InputStream::Open(folder / "columns")),
                                       {.type = {}, .shape = {1000, 7}, .by_column = true},
                                       block_rows * 7 * sizeof(float)));
    EXPECT_EQ(Must(Queries::Read(*source)).values, rows.values);
  }
}

}  // namespace
}  // namespace winnow::transfer
