DB.DBA.USER_CREATE('$user', '$password');
GRANT SPARQL_UPDATE TO "$user";
DB.DBA.RDF_DEFAULT_USER_PERMS_SET('$user', 15);
set password dba "$password";
