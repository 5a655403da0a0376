<game size="1280 720">
  <var name="n" value="100000"/>
  <particles name="spray" life="2" speed="50 200" gravity="0 60" size="8 4" color="gold red none"/>
  <scene name="main">
    <repeat count="10" as="i">
      <entity x="{100 + i * 120}" y="360">
        <emitter particles="spray" rate="{game.n / 20}" circle="20" warm="true"/>
        <oscillate y="200" seconds="4" phase="{i / 10}"/>
      </entity>
    </repeat>
  </scene>
</game>
