<?xml version="1.0"?>
<!DOCTYPE Configure PUBLIC "-//Jetty//Configure//EN" "http://www.eclipse.org/jetty/configure_9_3.dtd">
<Configure class="org.eclipse.jetty.webapp.WebAppContext">
  <Set name="contextPath">/rdf4j-server</Set>
  <Set name="war"><SystemProperty name="war"/></Set>
  <Set name="overrideDescriptor">$folder/rdf4j-security.xml</Set>
  <Get name="securityHandler">
    <Set name="loginService">
      <New class="org.eclipse.jetty.security.HashLoginService">
        <Arg>rdf4j</Arg>
        <Arg>$folder/users.properties</Arg>
      </New>
    </Set>
  </Get>
</Configure>
