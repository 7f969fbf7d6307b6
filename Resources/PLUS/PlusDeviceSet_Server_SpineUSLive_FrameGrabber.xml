<PlusConfiguration version="2.1">
  <DataCollection StartupDelaySec="1.0">
    <DeviceSet Name="SpineUSLive: frame grabber, no tracker"
      Description="Sends the scanner's screen as it is. The scale is read from its ruler, or set with two points." />
    <!-- Set FrameSize to the grabber's. Keep MF wherever the probe's marker is: PLUS mirrors a UF
         screen, and its ruler can then not be read. -->
    <Device Id="Grabber" Type="MmfVideo" CaptureDeviceId="0" FrameSize="1280 720" VideoFormat="YUY2" AcquisitionRate="30">
      <DataSources>
        <DataSource Type="Video" Id="Video" PortUsImageOrientation="MF" ImageType="BRIGHTNESS" />
      </DataSources>
      <OutputChannels>
        <OutputChannel Id="GrabberStream" VideoDataSourceId="Video" />
      </OutputChannels>
    </Device>
  </DataCollection>
  <CoordinateDefinitions />
  <PlusOpenIGTLinkServer ListeningPort="18944" OutputChannelId="GrabberStream" MaxNumberOfIgtlMessagesToSend="1">
    <DefaultClientInfo>
      <MessageTypes>
        <Message Type="IMAGE" />
      </MessageTypes>
      <ImageNames>
        <Image Name="Image" EmbeddedTransformToFrame="Image" />
      </ImageNames>
    </DefaultClientInfo>
  </PlusOpenIGTLinkServer>
</PlusConfiguration>
