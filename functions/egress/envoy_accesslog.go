package egress

import (
	"strings"
	"sync"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	streamv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// The layouts in this file are egress-operator's: users' log parsers depend on them.
const (
	proxyLogLine = `[%START_TIME%] %BYTES_RECEIVED% %BYTES_SENT% %DURATION% ` +
		`"%DOWNSTREAM_REMOTE_ADDRESS%" "%UPSTREAM_HOST%" "%UPSTREAM_CLUSTER%"` + "\n"
	adminLogLine = `[%START_TIME%] "%REQ(:METHOD)% %REQ(X-ENVOY-ORIGINAL-PATH?:PATH)% %PROTOCOL%" ` +
		`%RESPONSE_CODE% %RESPONSE_FLAGS% %BYTES_RECEIVED% %BYTES_SENT% %DURATION% %RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)% ` +
		`"%REQ(X-FORWARDED-FOR)%" "%REQ(USER-AGENT)%" "%REQ(X-REQUEST-ID)%" "%REQ(:AUTHORITY)%" "%UPSTREAM_HOST%"` + "\n"
)

var jsonAccessLog = sync.OnceValue(func() []*accesslogv3.AccessLog {
	fields := map[string]*structpb.Value{
		"authority":             structpb.NewStringValue("%REQ(:AUTHORITY)%"),
		"method":                structpb.NewStringValue("%REQ(:METHOD)%"),
		"path":                  structpb.NewStringValue("%REQ(X-ENVOY-ORIGINAL-PATH?:PATH)%"),
		"upstream_service_time": structpb.NewStringValue("%RESP(X-ENVOY-UPSTREAM-SERVICE-TIME)%"),
		"user_agent":            structpb.NewStringValue("%REQ(USER-AGENT)%"),
	}
	for _, key := range []string{
		"bytes_received", "bytes_sent", "connection_termination_details", "downstream_local_address",
		"downstream_remote_address", "duration", "protocol", "requested_server_name", "response_code",
		"response_code_details", "response_flags", "start_time", "upstream_cluster", "upstream_host",
		"upstream_local_address", "upstream_transport_failure_reason",
	} {
		fields[key] = structpb.NewStringValue("%" + strings.ToUpper(key) + "%")
	}
	return stdoutLog(&corev3.SubstitutionFormatString{
		Format:          &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: &structpb.Struct{Fields: fields}},
		OmitEmptyValues: true,
	})
})

// accessLog writes line to standard output, or the JSON layout in its place.
func accessLog(line string, asJSON bool) []*accesslogv3.AccessLog {
	if asJSON {
		return jsonAccessLog()
	}
	return stdoutLog(&corev3.SubstitutionFormatString{
		Format: &corev3.SubstitutionFormatString_TextFormatSource{
			TextFormatSource: &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: line}},
		},
		OmitEmptyValues: true,
	})
}

func stdoutLog(format *corev3.SubstitutionFormatString) []*accesslogv3.AccessLog {
	log := &streamv3.StdoutAccessLog{AccessLogFormat: &streamv3.StdoutAccessLog_LogFormat{LogFormat: format}}
	return []*accesslogv3.AccessLog{{
		Name:       "envoy.access_loggers.stdout",
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: pack(log)},
	}}
}
