<PlusConfiguration version="2.1">
  <DataCollection StartupDelaySec="1.0">
    <DeviceSet Name="SpineUSLive: replay a tracked sweep"
      Description="Plays sweep.igs.mha, as made by: spineusguide simulate sweep. The file holds ImageToReference." />
    <!-- Keep AcquisitionRate above the recording's. At its default, PLUS sends only 10 frames a second. -->
    <Device Id="Sweep" Type="SavedDataSource" SequenceFile="sweep.igs.mha" UseData="IMAGE_AND_TRANSFORM"
      UseOriginalTimestamps="TRUE" RepeatEnabled="TRUE" AcquisitionRate="60">
      <DataSources>
        <DataSource Type="Video" Id="Video" PortUsImageOrientation="MF" />
      </DataSources>
      <OutputChannels>
        <OutputChannel Id="SweepStream" VideoDataSourceId="Video" />
      </OutputChannels>
    </Device>
  </DataCollection>
  <CoordinateDefinitions />
  <PlusOpenIGTLinkServer ListeningPort="18944" OutputChannelId="SweepStream" SendValidTransformsOnly="TRUE"
    MaxNumberOfIgtlMessagesToSend="1">
    <DefaultClientInfo>
      <MessageTypes>
        <Message Type="IMAGE" />
        <Message Type="TRANSFORM" />
      </MessageTypes>
      <TransformNames>
        <Transform Name="ImageToReference" />
      </TransformNames>
      <ImageNames>
        <Image Name="Image" EmbeddedTransformToFrame="Reference" />
      </ImageNames>
    </DefaultClientInfo>
  </PlusOpenIGTLinkServer>
</PlusConfiguration>
