"""MapServer's WFS on a loopback port. One process answers far sooner than its CGI program does."""

import sys
from wsgiref.simple_server import make_server

import mapscript

PORT = int(sys.argv[1])


def answer(environment, start_response):
    cap = environment["PATH_INFO"].strip("/")
    city = mapscript.mapObj("city.map")
    city.web.metadata.set("wfs_maxfeatures", cap)
    city.web.metadata.set("wfs_onlineresource", f"http://127.0.0.1:{PORT}/{cap}?")
    request = mapscript.OWSRequest()
    request.loadParamsFromURL(environment["QUERY_STRING"])
    mapscript.msIO_installStdoutToBuffer()
    try:
        city.OWSDispatch(request)
    except mapscript.MapServerError as error:  # its exception report is in the buffer
        print(error, file=sys.stderr)
    head, _, body = mapscript.msIO_getStdoutBufferBytes().partition(b"\r\n\r\n")
    mapscript.msIO_resetHandlers()
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    start_response(headers.pop("Status", "200 OK"), list(headers.items()))
    return [body]


make_server("127.0.0.1", PORT, answer).serve_forever()
