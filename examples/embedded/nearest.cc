// Imports points on a line, and prints the two that are nearest to a query.
#include <winnow/database.h>

#include <array>
#include <iostream>

class Line final : public winnow::VectorSource {
 public:
  [[nodiscard]] std::string name() const override { return "the line"; }
  [[nodiscard]] std::size_t dimension() const override { return 2; }

  winnow::Result<std::size_t> Read(std::span<float> values) override {
    std::size_t rows = 0;
    for (; next_ < 100 && 2 * rows < values.size(); ++rows, ++next_) {
      values[2 * rows] = static_cast<float>(next_);
      values[2 * rows + 1] = 0;
    }
    return rows;
  }

 private:
  int next_ = 0;
};

int Report(const winnow::Error& error) {
  std::cerr << error.message << '\n';
  return 1;
}

int main(int argc, char** argv) {
  auto database = winnow::Database::Open(argc > 1 ? argv[1] : "db");
  if (!database) return Report(database.error());
  Line line;
  if (auto imported = database->Import("points", line); !imported) return Report(imported.error());

  auto searcher = database->NewSearcher("points");
  if (!searcher) return Report(searcher.error());
  const std::array query = {41.75F, 1.0F};
  winnow::SearchOptions options;
  options.k = 2;
  auto found = searcher->Search(query, options);
  if (!found) return Report(found.error());
  for (const auto& [id, distance] : *found) std::cout << id << " at " << distance << '\n';
}
