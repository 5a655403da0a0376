<!-- One frog in four palettes, on nine-slice panels that fit what they hold. A click makes a frog flash. -->
<game title="Palettes" size="960 600" background="#10142a">
  <include library="interface"/>
  <template name="framed" extends="column">
    <rect padding="32"/><sprite image="parts/frame.png" border="6" border_scale="4" tiled="true" smooth="false"/>
  </template>

  <scene name="main">
    <entity extends="framed">
      <rect anchor="center" padding="48"/><layout gap="20"/>
      <entity extends="heading"><text value="Choose a frog"/></entity>
      <entity extends="row">
        <repeat count="4" as="i">
          <entity extends="framed">
            <sprite tiled="false" swap="#ffc53d=#8f9cc8 #b06a2a=#505a88 #2b3666=#262f5a"/><widget/>
            <entity name="frog" extends="image">
              <rect width="120"/>
              <sprite sheet="parts/frog.json" smooth="false" palette="parts/frog_colors.png" palette_row="{i}"/>
              <animation clip="sit"/>
            </entity>
            <entity extends="label"><text value="{['Fern', 'Ember', 'Brook', 'Plum'][i]}"/></entity>
            <on event="click">
              <set name="frog.sprite.silhouette" to="'white'"/>
              <tween name="frog.sprite.silhouette" to="'none'" seconds="0.4"/>
            </on>
          </entity>
        </repeat>
      </entity>
    </entity>
  </scene>

  <test name="a click makes one frog flash">
    <click text="Ember"/><wait seconds="0.1"/>
    <expect that="[each.sprite.palette_row for each in all('image') if each.sprite.silhouette != 'none'] == [1]"/>
  </test>
</game>
