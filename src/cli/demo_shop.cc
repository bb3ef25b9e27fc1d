#include "cli/demo_shop.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "cli/output.h"
#include "cli/result_printer.h"
#include "transfer/input_stream.h"

namespace winnow {
namespace {

constexpr auto kCategories =
    std::to_array<std::string_view>({"T-shirt", "trousers", "pullover", "dress", "coat", "sandal",
                                     "shirt", "sneaker", "bag", "ankle boot"});

Result<std::vector<std::byte>> ReadLabels(const std::string& path, std::size_t count) {
  constexpr std::size_t kHeaderBytes = 8;
  WINNOW_ASSIGN(transfer::InputStream file, transfer::InputStream::Open(path));
  std::vector<std::byte> labels(kHeaderBytes + count);
  WINNOW_ASSIGN(const std::size_t read, file.Read(labels));
  const bool is_whole = read == labels.size();
  labels.erase(labels.begin(), labels.begin() + kHeaderBytes);
  const auto is_known = [](std::byte label) { return std::size_t(label) < kCategories.size(); };
  if (is_whole && std::ranges::all_of(labels, is_known)) return labels;
  return Fail(ErrorCode::kInvalidInput, "{} does not hold the photos' labels", file.name());
}

// The photos are negatives, so a high value is dark cloth.
std::string RowOf(std::size_t id, std::span<const float> pixels, std::string_view category) {
  constexpr float kBackgroundMax = 20;
  float ink = 0;
  float contrast = 0;
  float covered = 1;
  for (std::size_t i = 1; i < pixels.size(); ++i) {
    if (std::min(pixels[i], pixels[i - 1]) <= kBackgroundMax) continue;
    ink += pixels[i];
    contrast += std::abs(pixels[i] - pixels[i - 1]);
    ++covered;
  }
  const long darkness = std::lround(100 * ink / covered / 255);
  const std::vector<int> whole(pixels.begin(), pixels.end());
  return fmt::format("({0},'{1} {2} {3}','{3}',{4},({5}))", id,
                     darkness > 72 ? "dark" : (darkness > 50 ? "grey" : "pale"),
                     contrast / covered > 30 ? "patterned" : "plain", category, darkness,
                     fmt::join(whole, ","));
}

Result<void> Stock(SqlLink& link, const Queries& photos, const std::string& labels_path) {
  constexpr std::size_t kStatementRows = 500;
  WINNOW_ASSIGN(const std::vector<std::byte> labels, ReadLabels(labels_path, photos.count()));
  ResultPrinter none(ResultStyle::kTsv);
  // It has its name only once it is whole.
  WINNOW_TRY(link.Run("DROP TABLE IF EXISTS stocking", none));
  WINNOW_TRY(
      link.Run(fmt::format("CREATE TABLE stocking (title text, category string, darkness int, "
                           "photo float_vector knn_type='hnsw' knn_dims='{}') "
                           "engine='columnar' morphology='stem_en'",
                           photos.dimension),
               none));
  for (std::size_t first = 0; first < photos.count(); first += kStatementRows) {
    std::string sql = "INSERT INTO stocking VALUES ";
    for (std::size_t i = first; i < std::min(first + kStatementRows, photos.count()); ++i) {
      sql += (i == first ? "" : ",") + RowOf(i + 1, photos[i], kCategories[std::size_t(labels[i])]);
    }
    WINNOW_TRY(link.Run(sql, none));
  }
  WINNOW_TRY(link.Run("OPTIMIZE TABLE stocking OPTION sync=1", none));
  WINNOW_TRY(link.Run("ALTER TABLE stocking RENAME products", none));
  return {};
}

Result<void> ShowQuery(SqlLink& link, std::string_view purpose, std::string_view sql) {
  WINNOW_TRY(PrintLine("\n-- {}\n{};", purpose, sql));
  ResultPrinter printer(ResultStyle::kBoxed);
  WINNOW_TRY(link.Run(sql, printer));
  return printer.Finish();
}

}  // namespace

Result<void> TourShop(const std::string& folder, const Queries& photos,
                      const std::string& labels_path) {
  WINNOW_ASSIGN(const std::unique_ptr<SqlLink> link, SqlLink::Open(folder, Dialect::kManticore));
  if (ResultPrinter unseen(ResultStyle::kBoxed); !link->Run("DESCRIBE products", unseen)) {
    WINNOW_TRY(Stock(*link, photos, labels_path));
  }
  WINNOW_TRY(PrintLine("'products' has {}, with titles made from their labels and pixels",
                       Counted(photos.count(), "photo")));
  WINNOW_TRY(
      ShowQuery(*link, "By keyword",
                "SELECT id, HIGHLIGHT({before_match='[', after_match=']'}) AS title, WEIGHT()\n"
                "FROM products WHERE MATCH('dark boots -patterned') LIMIT 3"));
  WINNOW_TRY(ShowQuery(*link, "Like photo 1, but darker and not a boot",
                       "SELECT id, title, KNN_DIST() FROM products\n"
                       "WHERE KNN(photo, 3, 1) AND darkness > 60 AND category != 'ankle boot'"));
  WINNOW_TRY(ShowQuery(*link, "Words and likeness together, with counts",
                       "SELECT id, title, ROUND(HYBRID_SCORE(), 4) AS score FROM products\n"
                       "WHERE MATCH('pale patterned sandal') AND KNN(photo, 100, 1) LIMIT 3\n"
                       "OPTION fusion_method='rrf' FACET category"));
  WINNOW_TRY(PrintLine(""));
  return link->Close();
}

}  // namespace winnow
