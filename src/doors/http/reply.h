#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "doors/http/json_writer.h"
#include "doors/http/request_reader.h"

namespace winnow::http {

// Manticore's, where it has one: a missing table is 500.
int StatusOf(const Error& error);

// One response, whose body is mostly JSON. A short one is sent whole, with its length. A long one
// is sent as it is made, and its status can then no longer change.
class Reply {
 public:
  Reply() = default;  // To a request that could not be read.
  explicit Reply(const Request& request)
      : is_version_10_(request.is_version_10),
        has_body_(request.method != "HEAD"),
        keeps_alive_(request.keeps_alive) {}

  [[nodiscard]] JsonWriter& json() { return json_; }
  // Starts the body afresh. Only if none has been sent.
  JsonWriter& Restart(int status);
  // {"error": reason}. If some of the body has been sent, that becomes its last item, and the last
  // chunk is withheld, so that no client takes a part for the whole.
  void Refuse(int status, std::string_view reason);
  void Refuse(const Error& error) { Refuse(StatusOf(error), error.message); }
  // In place of JSON. `type` must outlive the reply.
  void SetBody(std::string_view type, std::string text);
  // Never with a client's text in it.
  void AddHeader(std::string_view line) { headers_.append(line).append("\r\n"); }
  void CloseAfter() { keeps_alive_ = false; }

  // Moves the body so far to `out`, if it has grown long.
  void Flush(std::string& out);
  // Closes its brackets, and moves the rest.
  void Finish(std::string& out);

  [[nodiscard]] bool keeps_alive() const { return keeps_alive_; }

 private:
  void WriteHead(std::string& out) const;
  void WritePiece(std::string& out);

  bool is_version_10_ = false;
  bool has_body_ = true;
  bool keeps_alive_ = false;
  bool is_streamed_ = false;
  bool is_cut_short_ = false;
  int status_ = 200;
  std::string_view type_ = "application/json";
  std::string headers_;
  JsonWriter json_;
};

}  // namespace winnow::http
