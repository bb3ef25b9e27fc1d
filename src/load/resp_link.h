// A client's side of RESP2.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace winnow::load {

struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
  std::optional<std::string> user = {};  // Unset: no login.
  std::string password = {};
};

struct RespValue {
  std::string text;  // Of a string or a number.
  std::vector<RespValue> items;
};

void AppendBulk(std::string_view bytes, std::string& out);

// One connection, whose calls block.
class RespLink {
 public:
  static Result<RespLink> Connect(const Address& address);
  RespLink(RespLink&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), input_(std::move(other.input_)) {}
  RespLink& operator=(RespLink&&) = delete;
  ~RespLink();

  // An error from the server is ErrorCode::kInvalidInput.
  Result<RespValue> Call(std::span<const std::string> words);
  Result<RespValue> Call(std::initializer_list<std::string> words) {
    return Call({words.begin(), words.size()});
  }
  // The numbers of those sections of INFO.
  Result<std::map<std::string, double>> Info(std::initializer_list<std::string> sections);

  Result<void> Send(std::string_view bytes) const;
  // Reads once, and says whether a reply of one line has then come.
  Result<bool> ReceiveLine();
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  explicit RespLink(int descriptor) : descriptor_(descriptor) {}

  Result<void> Receive();
  Result<RespValue> ReadValue(std::size_t& at, int depth);

  int descriptor_;
  std::string input_;
};

}  // namespace winnow::load
